package io.verbsim.testkit.oracle;

import com.fasterxml.jackson.databind.JsonNode;
import io.verbsim.sdk.Access;
import io.verbsim.sdk.AddressHandle;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.MemoryWindow;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.RemoteAddress;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.Sge;
import io.verbsim.sdk.WindowBinding;
import java.util.List;
import java.util.Map;

/** From the requests and attributes of a scenario to those of the SDK. */
record Requests(Names names) {
    static Access[] access(JsonNode list) {
        return list.valueStream().map(name -> Access.valueOf(name.asText())).toArray(Access[]::new);
    }

    static boolean hasFlag(JsonNode wr, String flag) {
        return wr.path("flags").valueStream().anyMatch(name -> name.asText().equals(flag));
    }

    ReceiveRequest receive(JsonNode wr) {
        return ReceiveRequest.into(sges(wr)).id(wr.get("id").asLong());
    }

    SendRequest send(JsonNode wr) {
        SendRequest request = operation(wr).id(wr.get("id").asLong());
        request = wr.has("imm") ? request.immediate((int) wr.get("imm").asLong()) : request;
        request = hasFlag(wr, "SIGNALED") ? request : request.unsignaled();
        request = hasFlag(wr, "FENCE") ? request.fenced() : request;
        request = hasFlag(wr, "SOLICITED") ? request.solicited() : request;
        request = hasFlag(wr, "INLINE") ? request.inline() : request;
        JsonNode ud = wr.get("ud");
        return ud == null
                ? request
                : request.to(names.get(ud.get("ah"), AddressHandle.class), names.qpNumber(ud.get("qp")), (int)
                        ud.get("qkey").asLong());
    }

    QpAttributes attributes(JsonNode attr) {
        QpAttributes all = QpAttributes.none();
        for (Map.Entry<String, JsonNode> field : attr.properties()) {
            JsonNode value = field.getValue();
            int number = (int) value.asLong();
            all = switch (field.getKey()) {
                case "state" -> all.state(QueuePair.State.valueOf(value.asText()));
                case "pkey_index" -> all.pkeyIndex(number);
                case "port" -> all.port(number);
                case "qkey" -> all.qkey(number);
                case "access" -> all.access(access(value));
                case "av" -> all.address(names.address(value));
                case "mtu" -> all.pathMtu(number);
                case "dest_qp" -> all.destinationQp(names.qpNumber(value));
                case "rq_psn" -> all.receivePsn(number);
                case "sq_psn" -> all.sendPsn(number);
                case "max_dest_rd_atomic" -> all.maxDestRdAtomic(number);
                case "max_rd_atomic" -> all.maxRdAtomic(number);
                case "min_rnr_timer" -> all.minRnrTimer(number);
                case "timeout" -> all.timeout(number);
                case "retry_cnt" -> all.retryCount(number);
                case "rnr_retry" -> all.rnrRetry(number);
                default -> throw new AssertionError("unknown attribute " + field.getKey());
            };
        }
        return all;
    }

    private SendRequest operation(JsonNode wr) {
        List<Sge> sges = sges(wr);
        JsonNode target = wr.get("remote");
        RemoteAddress remote =
                target == null ? new RemoteAddress(0, 0) : new RemoteAddress(address(target), key(target));
        return switch (wr.path("opcode").asText("BIND_MW")) {
            case "SEND", "SEND_WITH_IMM" -> SendRequest.send(sges);
            case "SEND_WITH_INV" -> SendRequest.send(sges).invalidate(names.key(wr.get("invalidate")));
            case "RDMA_WRITE", "RDMA_WRITE_WITH_IMM" -> SendRequest.write(sges, remote);
            case "RDMA_READ" -> SendRequest.read(sges, remote);
            case "ATOMIC_FETCH_AND_ADD" -> SendRequest.fetchAdd(sges.get(0), remote, hex(wr, "compare_add"));
            case "ATOMIC_CMP_AND_SWP" ->
                SendRequest.compareSwap(sges.get(0), remote, hex(wr, "compare_add"), hex(wr, "swap"));
            case "LOCAL_INV" -> SendRequest.localInvalidate(names.key(wr.get("invalidate")));
            case "BIND_MW" -> SendRequest.bind(binding(wr.get("bind")));
            default -> throw new AssertionError("unknown opcode in " + wr);
        };
    }

    private WindowBinding binding(JsonNode bind) {
        WindowBinding binding = names.get(bind.get("mw"), MemoryWindow.class)
                .over(
                        names.get(bind.get("mr"), MemoryRegion.class),
                        bind.get("off").asLong(),
                        bind.get("len").asLong(),
                        access(bind.get("access")));
        names.put(bind.get("as"), binding);
        return binding;
    }

    private List<Sge> sges(JsonNode wr) {
        return wr.path("sge")
                .valueStream()
                .map(sge -> new Sge(address(sge), sge.get("len").asLong(), key(sge)))
                .toList();
    }

    private long address(JsonNode place) {
        return place.get("off").asLong()
                + (place.has("mr")
                        ? names.get(place.get("mr"), MemoryRegion.class).address()
                        : 0);
    }

    private int key(JsonNode place) {
        return names.key(place.get(place.has("key") ? "key" : "mr"));
    }

    private static long hex(JsonNode wr, String field) {
        return Long.parseUnsignedLong(wr.get(field).asText(), 16);
    }
}
