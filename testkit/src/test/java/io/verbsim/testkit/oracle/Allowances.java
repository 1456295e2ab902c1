package io.verbsim.testkit.oracle;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.verbsim.sdk.AddressHandle;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.CompletionQueue;
import io.verbsim.sdk.Errno;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QpOptions;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.RemoteAddress;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.SharedReceiveQueue;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * The recordings come from a device that grants exactly what is asked. Where ours grants more, these make the same
 * steps meet the same limits.
 */
final class Allowances {
    private static final long FILLER = -1;

    private final Names names;
    private final Target target;
    private final Map<String, JsonNode> created = new HashMap<>();
    private final Map<String, Long> fillerIds = new HashMap<>();

    /** The ids of those that have not been polled. The fillers of one queue share a negative id. */
    private final Multiset<Long> fillers = HashMultiset.create();

    Allowances(Names names, Target target, JsonNode scenario) {
        this.names = names;
        this.target = target;
        Scenarios.ops(scenario).stream()
                .filter(op -> op.get("op").asText().startsWith("create_"))
                .forEach(op -> created.put(op.get("name").asText(), op));
    }

    /** Fills the surplus of a queue before a post that expects it to be full, and returns the post to make. */
    JsonNode beforePost(JsonNode step, List<JsonNode> later, Consumer<JsonNode> post) {
        String errno = step.path("observed").path("errno").asText();
        boolean send = step.get("op").asText().equals("post_send");
        if (Scenarios.accepted(step).stream()
                .anyMatch(result -> result.path("errno").asText().equals("OK"))) {
            return step;
        }
        if (errno.equals("ENOMEM")) {
            boolean messagesFollow =
                    later.stream().anyMatch(next -> next.get("op").asText().equals("post_send"));
            JsonNode rest = !send && messagesFollow ? afterAcceptedReceives(step, post) : step;
            fill(step, send);
            return rest;
        }
        if (!errno.equals("EINVAL")) {
            return step;
        }
        JsonNode refused = withBadRequest(step.deepCopy());
        return !send && postsToAQpWithAnSrq(step) ? refused : againstGrantedLimits(refused, send);
    }

    /** Fills the surplus of the CQs that the next look at the events expects to have overrun. */
    void beforeOverrun(JsonNode events) {
        events.path("observed")
                .path("events")
                .valueStream()
                .filter(event -> event.get("type").asText().equals("CQ_ERR"))
                .map(event -> event.get("on"))
                .distinct()
                .forEach(name -> {
                    CompletionQueue cq = names.get(name, CompletionQueue.class);
                    int surplus = cq.capacity()
                            - created.get(name.asText()).get("cqe").asInt();
                    QueuePair filler = names.context(name)
                            .allocPd()
                            .createQp(QpOptions.of(QueuePair.Type.RC, cq).maxReceiveWr(surplus + 1));
                    filler.init();
                    repeat(surplus, () -> filler.post(ReceiveRequest.into().id(FILLER)));
                    filler.modify(QpAttributes.to(QueuePair.State.ERR));
                });
    }

    /** Whether a completion is a filler's, whose slot is then free again. */
    boolean takeFiller(Completion done) {
        fillers.remove(done.id());
        return done.id() < 0;
    }

    /** A receive that a later message is to fill must stand ahead of the fillers, so it is posted first. */
    private JsonNode afterAcceptedReceives(JsonNode step, Consumer<JsonNode> post) {
        ObjectNode accepted = step.deepCopy();
        ObjectNode refused = step.deepCopy();
        ArrayNode before = accepted.putArray("wrs");
        ArrayNode rest = (ArrayNode) refused.get("wrs");
        while (!rest.get(0).get("id").equals(step.at("/observed/bad_wr"))) {
            before.add(rest.remove(0));
        }
        post.accept(accepted);
        return refused;
    }

    private void fill(JsonNode step, boolean send) {
        String queue = step.get("op").asText() + step.get(step.has("srq") ? "srq" : "qp");
        long id = fillerIds.computeIfAbsent(queue, unused -> FILLER - 1 - fillerIds.size());
        ReceiveRequest receive = ReceiveRequest.into().id(id);
        if (step.has("srq")) {
            SharedReceiveQueue srq = names.get(step.get("srq"), SharedReceiveQueue.class);
            topUp(id, srq.maxWr() - asked(step, "max_wr"), () -> srq.post(receive));
            return;
        }
        QueuePair qp = names.get(step.get("qp"), QueuePair.class);
        if (send) {
            JsonNode ah = step.findValue("ah");
            SendRequest harmless = ah == null
                    ? SendRequest.write(List.of(), new RemoteAddress(0, 0))
                    : SendRequest.send().to(names.get(ah, AddressHandle.class), Names.BAD_QP, 0);
            topUp(id, qp.maxSendWr() - asked(step, "max_send_wr"), () -> qp.post(harmless.id(id)));
        } else {
            topUp(id, qp.maxReceiveWr() - asked(step, "max_recv_wr"), () -> qp.post(receive));
        }
    }

    private void topUp(long id, int surplus, Runnable post) {
        repeat(surplus - fillers.setCount(id, surplus), post);
    }

    /** A recording may name no request where the whole chain was refused. The SDK then names the first. */
    private static JsonNode withBadRequest(JsonNode step) {
        step.withObjectProperty("observed").putIfAbsent("bad_wr", step.at("/wrs/0/id"));
        return step;
    }

    /** Such a QP has no receive queue, and so no limit that a receive could exceed. */
    private boolean postsToAQpWithAnSrq(JsonNode step) {
        return step.has("qp") && created.get(step.get("qp").asText()).has("srq");
    }

    /** Stretches a request with too many SGEs or too much inline data past what was granted. */
    private JsonNode againstGrantedLimits(JsonNode step, boolean send) {
        ObjectNode observed = (ObjectNode) step.get("observed");
        JsonNode wr = step.get("wrs")
                .valueStream()
                .filter(each -> each.get("id").equals(observed.get("bad_wr")))
                .findFirst()
                .orElseThrow();
        ArrayNode sges = wr.withArrayProperty("sge");
        QueuePair qp = step.has("qp") ? names.get(step.get("qp"), QueuePair.class) : null;
        int length = sges.valueStream().mapToInt(sge -> sge.get("len").asInt()).sum();
        if (sges.size() > asked(step, "max_sge")) {
            int granted = qp == null
                    ? names.get(step.get("srq"), SharedReceiveQueue.class).maxSge()
                    : send ? qp.maxSendSge() : qp.maxReceiveSge();
            repeat(granted + 1 - sges.size(), () -> sges.add(sges.get(0)));
            // For an SRQ libmlx4 returns a bare -1, which stands for the kernel's EINVAL.
            observed.put("errno", (qp == null ? Errno.EINVAL : target.tooManySges()).name());
        } else if (Requests.hasFlag(wr, "INLINE") && length > asked(step, "max_inline")) {
            ((ObjectNode) sges.get(0))
                    .put("len", sges.get(0).get("len").asInt() + Math.max(0, qp.maxInlineData() + 1 - length));
            observed.put("errno", target.tooMuchInline().name());
        }
        return step;
    }

    private int asked(JsonNode step, String limit) {
        return created.get(step.get(step.has("srq") ? "srq" : "qp").asText())
                .get(limit)
                .asInt();
    }

    private static void repeat(int times, Runnable action) {
        IntStream.range(0, times).forEach(unused -> action.run());
    }
}
