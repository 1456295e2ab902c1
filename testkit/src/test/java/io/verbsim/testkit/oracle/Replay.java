package io.verbsim.testkit.oracle;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Throwables;
import io.verbsim.sdk.AsyncEvent;
import io.verbsim.sdk.Buffer;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.CompletionQueue;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.MemoryWindow;
import io.verbsim.sdk.Operation;
import io.verbsim.sdk.ProtectionDomain;
import io.verbsim.sdk.QpOptions;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.RefusedException;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.SharedReceiveQueue;
import io.verbsim.testkit.TestCluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.CRC32;

/** Runs one scenario through the SDK in virtual time, and compares the result of each step with the recording. */
final class Replay {
    private static final Set<Operation> KERNEL_ONLY =
            Set.of(Operation.FAST_REG_MR, Operation.MASKED_ATOMIC_CMP_AND_SWP, Operation.MASKED_ATOMIC_FETCH_AND_ADD);
    private static final Set<String> WITH_LENGTH =
            Set.of("RECV", "RECV_RDMA_WITH_IMM", "RDMA_READ", "COMP_SWAP", "FETCH_ADD");
    private static final Comparator<JsonNode> BY_TEXT = Comparator.comparing(JsonNode::asText);

    private final TestCluster cluster;
    private final Target target;
    private final Names names;
    private final Requests requests;
    private final Allowances allowances;

    /** Those that have been carried out. */
    private final List<JsonNode> ops = new ArrayList<>();

    private Replay(TestCluster cluster, Target target, JsonNode scenario) {
        this.cluster = cluster;
        this.target = target;
        this.names = new Names(cluster);
        this.requests = new Requests(names);
        this.allowances = new Allowances(names, target, scenario);
    }

    static void run(Target target, JsonNode scenario) {
        try (TestCluster cluster = TestCluster.builder()
                .nodes(2, target.node())
                .virtualTime(true)
                .seed(1)
                .start()) {
            Replay replay = new Replay(cluster, target, scenario);
            for (JsonNode op : scenario.get("setup")) {
                assertThat(replay.perform(op).path("errno").asText("OK"))
                        .as("setup %s", op)
                        .isEqualTo("OK");
            }
            List<JsonNode> steps = scenario.get("steps").valueStream().toList();
            for (int i = 0; i < steps.size(); i++) {
                replay.check(steps.get(i), steps.subList(i + 1, steps.size()));
            }
        }
    }

    private void check(JsonNode recorded, List<JsonNode> later) {
        JsonNode step = recorded;
        if (isPost(recorded)) {
            later.stream().takeWhile(next -> !isPost(next)).forEach(allowances::beforeOverrun);
            step = allowances.beforePost(recorded, later, this::call);
        }
        JsonNode result = perform(step);
        List<JsonNode> accepted = Scenarios.accepted(step);
        if (!accepted.isEmpty() && accepted.stream().noneMatch(candidate -> candidate.equals(BY_TEXT, result))) {
            throw new AssertionError("step " + step + "\n gave " + result + "\n and not one of " + accepted
                    + "\n after " + cluster.client().incidents());
        }
    }

    private static boolean isPost(JsonNode step) {
        return step.get("op").asText().startsWith("post_");
    }

    private JsonNode perform(JsonNode op) {
        ops.add(op);
        ObjectNode result = JsonNodeFactory.instance.objectNode();
        switch (op.get("op").asText()) {
            case "wait" -> cluster.sleep(Duration.ofMillis(op.get("ms").asLong()));
            case "write" ->
                buffer(op)
                        .write(
                                op.get("off").asLong(),
                                HexFormat.of().parseHex(op.get("hex").asText()));
            case "read" ->
                digest(buffer(op).read(op.get("off").asLong(), op.get("len").asLong()), result);
            case "poll" ->
                result.putArray("wcs")
                        .addAll(cq(op).poll().stream()
                                .filter(done -> !allowances.takeFiller(done))
                                .map(this::describe)
                                .toList());
            case "events" ->
                result.putArray("events")
                        .addAll(names.context(op.get("node")).asyncEvents().poll().stream()
                                .map(this::describe)
                                .toList());
            case "cq_events" -> result.put("count", cq(op).events().poll().size());
            case "query_qp" -> result.put("state", qp(op).state().name());
            default -> {
                try {
                    call(op);
                    result.put("errno", "OK");
                } catch (RefusedException refused) {
                    result.put("errno", refused.errno().name());
                    refused.requestId().ifPresent(id -> result.put("bad_wr", id));
                }
            }
        }
        return result;
    }

    private void call(JsonNode op) {
        switch (op.get("op").asText()) {
            case "destroy" -> destroy(names.get(op.get("name"), AutoCloseable.class));
            case "modify_qp" -> qp(op).modify(requests.attributes(op.get("attr")));
            case "connect" -> qp(op).bringUp(requests.attributes(op.get("attr")));
            case "post_send" ->
                qp(op).post(op.get("wrs").valueStream().map(requests::send).toArray(SendRequest[]::new));
            case "bind_mw" -> qp(op).post(requests.send(op));
            case "post_recv" ->
                postReceives(
                        op, op.get("wrs").valueStream().map(requests::receive).toArray(ReceiveRequest[]::new));
            case "arm_srq" ->
                names.get(op.get("srq"), SharedReceiveQueue.class)
                        .arm(op.get("limit").asInt());
            case "arm_cq" -> arm(cq(op), op.get("solicited_only").asBoolean());
            default -> names.put(op.get("name"), create(op));
        }
    }

    private Object create(JsonNode op) {
        Context context = names.context(op.get("name"));
        ProtectionDomain pd = op.has("pd") ? names.get(op.get("pd"), ProtectionDomain.class) : null;
        return switch (op.get("op").asText()) {
            case "alloc_pd" -> context.allocPd();
            case "create_cq" -> context.createCq(op.get("cqe").asInt());
            case "create_srq" ->
                pd.createSrq(op.get("max_wr").asInt(), op.get("max_sge").asInt());
            case "create_qp" -> pd.createQp(qpOptions(op, context));
            case "create_ah" -> pd.createAh(names.address(op.get("av")));
            case "alloc_mw" ->
                pd.allocWindow(
                        MemoryWindow.Type.valueOf("TYPE_" + op.get("type").asInt()));
            case "reg_mr" ->
                pd.register(
                        patterned(context, op.get("len").asInt(), op.get("seed").asInt()),
                        Requests.access(op.get("access")));
            default -> throw new AssertionError("unknown op " + op);
        };
    }

    private QpOptions qpOptions(JsonNode op, Context context) {
        QpOptions options = QpOptions.of(
                        QueuePair.Type.valueOf(op.get("type").asText()),
                        names.get(op.get("send_cq"), CompletionQueue.class))
                .receiveCq(names.get(op.get("recv_cq"), CompletionQueue.class))
                .maxSendWr(op.get("max_send_wr").asInt())
                .maxReceiveWr(op.get("max_recv_wr").asInt())
                .maxSendSge(op.get("max_sge").asInt())
                .maxReceiveSge(op.get("max_sge").asInt())
                .maxInlineData(op.get("max_inline").asInt())
                .signalAll(op.get("sig_all").asBoolean())
                .operations(context.device().operations().stream()
                        .filter(each -> target.allOperations() || !KERNEL_ONLY.contains(each))
                        .toArray(Operation[]::new));
        return op.has("srq") ? options.srq(names.get(op.get("srq"), SharedReceiveQueue.class)) : options;
    }

    private void postReceives(JsonNode op, ReceiveRequest[] receives) {
        if (op.has("srq")) {
            names.get(op.get("srq"), SharedReceiveQueue.class).post(receives);
        } else {
            qp(op).post(receives);
        }
    }

    private JsonNode describe(Completion done) {
        ObjectNode wc = JsonNodeFactory.instance
                .objectNode()
                .put("id", done.id())
                .put("status", done.status().name())
                .put("qp", names.nameOfQp(done.node(), done.qpNumber()));
        if (!done.ok()) {
            assertThat(done.reason()).as("the reason of %s", done).isPresent();
            return wc;
        }
        String opcode = done.opcode().name();
        wc.put("opcode", opcode);
        if (WITH_LENGTH.contains(opcode)) {
            wc.put("byte_len", done.byteLength());
        }
        if (opcode.startsWith("RECV")) {
            ArrayNode flags = wc.putArray("flags");
            if (done.hasGrh()) {
                flags.add("GRH");
                wc.put("src_qp", sender(done));
            }
            done.immediate()
                    .ifPresent(imm -> wc.put("imm", Integer.toUnsignedLong(imm)).set("flags", flags.add("WITH_IMM")));
            done.invalidatedKey()
                    .ifPresent(key -> wc.put("invalidated", names.nameOfKey(done.node(), key))
                            .set("flags", flags.add("WITH_INV")));
        }
        return wc;
    }

    /** Both nodes may have a QP of that number, so it is the one that has sent to this QP. */
    private String sender(Completion done) {
        String receiver = names.nameOfQp(done.node(), done.qpNumber());
        return ops.stream()
                .filter(op -> op.findValues("ud").stream()
                        .anyMatch(ud -> ud.get("qp").asText().equals(receiver)))
                .filter(op -> names.qpNumber(op.get("qp")) == done.sourceQp())
                .map(op -> op.get("qp").asText())
                .findFirst()
                .orElse("unknown");
    }

    private JsonNode describe(AsyncEvent event) {
        Object element = Stream.of(event.qp(), event.cq(), event.srq())
                .flatMap(Optional::stream)
                .findFirst()
                .orElseThrow();
        return JsonNodeFactory.instance
                .objectNode()
                .put("type", event.type().name())
                .put("on", names.nameOf(element));
    }

    private static Buffer patterned(Context context, int length, int seed) {
        byte[] bytes = new byte[length];
        IntStream.range(0, length).forEach(i -> bytes[i] = (byte) ((seed + i) % 251));
        Buffer buffer = context.allocate(length);
        buffer.write(0, bytes);
        return buffer;
    }

    private static void digest(byte[] bytes, ObjectNode result) {
        if (bytes.length <= 32) {
            result.put("hex", HexFormat.of().formatHex(bytes));
        } else {
            CRC32 crc = new CRC32();
            crc.update(bytes);
            result.put("crc32", HexFormat.of().toHexDigits((int) crc.getValue()));
        }
    }

    private static void arm(CompletionQueue cq, boolean solicitedOnly) {
        if (solicitedOnly) {
            cq.armSolicited();
        } else {
            cq.arm();
        }
    }

    private static void destroy(AutoCloseable object) {
        try {
            object.close();
        } catch (Exception e) {
            Throwables.throwIfUnchecked(e);
            throw new AssertionError(e);
        }
    }

    private QueuePair qp(JsonNode op) {
        return names.get(op.get("qp"), QueuePair.class);
    }

    private CompletionQueue cq(JsonNode op) {
        return names.get(op.get("cq"), CompletionQueue.class);
    }

    private Buffer buffer(JsonNode op) {
        return names.get(op.get("mr"), MemoryRegion.class).buffer();
    }
}
