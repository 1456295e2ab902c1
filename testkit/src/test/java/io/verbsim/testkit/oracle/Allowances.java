package io.verbsim.testkit.oracle;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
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
import java.util.stream.IntStream;

/**
 * The recordings come from a device that grants exactly what is asked. Where ours grants more, these make the same
 * steps meet the same limits.
 */
final class Allowances {
    static final long FILLER = -1;

    private final Names names;
    private final Target target;
    private final Map<String, JsonNode> created = new HashMap<>();

    Allowances(Names names, Target target, JsonNode scenario) {
        this.names = names;
        this.target = target;
        Scenarios.ops(scenario).stream()
                .filter(op -> op.get("op").asText().startsWith("create_"))
                .forEach(op -> created.put(op.get("name").asText(), op));
    }

    /** Fills the surplus of a queue before a post that expects it to be full, and returns the post to make. */
    JsonNode beforePost(JsonNode step) {
        String errno = step.path("observed").path("errno").asText();
        boolean send = step.get("op").asText().equals("post_send");
        if (errno.equals("ENOMEM")) {
            fill(step, send);
        }
        return errno.equals("EINVAL") && !step.has("hardware") ? againstGrantedLimits(step.deepCopy(), send) : step;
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

    private void fill(JsonNode step, boolean send) {
        ReceiveRequest receive = ReceiveRequest.into().id(FILLER);
        if (step.has("srq")) {
            SharedReceiveQueue srq = names.get(step.get("srq"), SharedReceiveQueue.class);
            repeat(srq.maxWr() - asked(step, "max_wr"), () -> srq.post(receive));
            return;
        }
        QueuePair qp = names.get(step.get("qp"), QueuePair.class);
        if (send) {
            repeat(
                    qp.maxSendWr() - asked(step, "max_send_wr"),
                    () -> qp.post(SendRequest.write(List.of(), new RemoteAddress(0, 0))
                            .id(FILLER)));
        } else {
            repeat(qp.maxReceiveWr() - asked(step, "max_recv_wr"), () -> qp.post(receive));
        }
    }

    /** Stretches a request with too many SGEs or too much inline data past what was granted. */
    private JsonNode againstGrantedLimits(JsonNode step, boolean send) {
        ObjectNode observed = (ObjectNode) step.get("observed");
        JsonNode wr = step.get("wrs")
                .valueStream()
                .filter(each -> each.get("id").equals(observed.get("bad_wr")))
                .findFirst()
                .orElseThrow();
        ArrayNode sges = (ArrayNode) wr.get("sge");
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
