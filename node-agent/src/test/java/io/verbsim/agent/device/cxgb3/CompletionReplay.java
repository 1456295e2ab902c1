package io.verbsim.agent.device.cxgb3;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.Vectors;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.adapter.IwarpCheck;
import io.verbsim.agent.device.cxgb3.adapter.Cxgb3AdapterCq;
import io.verbsim.agent.device.cxgb3.format.CqLayout;
import io.verbsim.agent.device.cxgb3.format.CqeStatus;
import io.verbsim.v1.Wc;
import io.verbsim.v1.WcFlag;
import io.verbsim.v1.WcOpcode;
import io.verbsim.v1.WcStatus;
import io.verbsim.v1.WrOpcode;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The steps of a recording that write CQEs and poll. */
final class CompletionReplay {
    /** What a CQE of the type SQ reports, by its opcode. */
    private static final Map<Integer, WrOpcode> POSTED = Map.of(
            0, WrOpcode.WR_OPCODE_RDMA_WRITE,
            3, WrOpcode.WR_OPCODE_SEND,
            4, WrOpcode.WR_OPCODE_SEND_WITH_INV,
            5, WrOpcode.WR_OPCODE_SEND,
            6, WrOpcode.WR_OPCODE_SEND_WITH_INV,
            9, WrOpcode.WR_OPCODE_BIND_MW,
            10, WrOpcode.WR_OPCODE_FAST_REG_MR,
            11, WrOpcode.WR_OPCODE_LOCAL_INV);

    private CompletionReplay() {}

    static void write(RecordedCard card, JsonNode step) {
        byte[] recorded = Vectors.bytes(step.get("hex"));
        card.bench.storeInRing(card.cqLayout.ring().addressOf(step.get("index").asInt()), recorded);
        assertAdapterWrites(card, recorded);
    }

    static void poll(RecordedCard card, JsonNode step) {
        JsonNode expect = step.get("expect");
        card.clearLogs();
        List<Wc> polled = new ArrayList<>();
        for (Wc.Builder next = Wc.newBuilder();
                polled.size() < step.get("max").asInt() && card.cq.peek(next.clear()); ) {
            polled.add(next.build());
        }
        card.cq.consume(polled.size());

        assertThat(polled)
                .hasSize(expect.get("rc").asInt())
                .hasSize(expect.get("wcs").size());
        for (int index = 0; index < polled.size(); index++) {
            assertThat(polled.get(index)).isEqualTo(completion(expect.get("wcs").get(index)));
        }
        RecordedCard.assertCounter(expect, "sq_rptr", card.driver.sends.requests.consumed());
        RecordedCard.assertCounter(expect, "rq_rptr", card.driver.receives.requests.consumed());
        RecordedCard.assertCounter(expect, "cq_rptr", card.cq.next());
        assertThat(card.profile.status().inError())
                .as("wq_error")
                .isEqualTo(expect.get("wq_error").asBoolean());
        assertThat(card.freedPbls)
                .isEqualTo(Vectors.each(expect.path("freed_pbl"))
                        .map(JsonNode::asInt)
                        .toList());
    }

    private static Wc completion(JsonNode recorded) {
        return Wc.newBuilder()
                .setWrId(Vectors.number(recorded.get("wr_id")))
                .setStatus(
                        WcStatus.valueOf("WC_STATUS_" + recorded.get("status").asText()))
                .setOpcode(
                        WcOpcode.valueOf("WC_OPCODE_" + recorded.get("opcode").asText()))
                .setVendorErr(recorded.get("vendor_err").asInt())
                .setQpNum(recorded.get("qp_num").asInt())
                .setByteLen(Vectors.word(recorded.path("byte_len")))
                .setWcFlags(recorded.has("invalidated_rkey") ? WcFlag.WC_FLAG_WITH_INV_VALUE : 0)
                .setInvalidatedRkey(Vectors.word(recorded.path("invalidated_rkey")))
                .build();
    }

    /** Where a transport can cause such an entry, gives the adapter that outcome and compares the defined bytes. */
    private static void assertAdapterWrites(RecordedCard card, byte[] recorded) {
        ByteBuffer fields = ByteBuffer.wrap(recorded);
        int header = fields.getInt(0);
        int status = header >>> 5 & 0x1f;
        int opcode = header & 0xf;
        boolean sendType = (header & 0x10) != 0;
        boolean response = !sendType && opcode == 2 && status == 0;
        boolean received = !sendType && opcode >= 3 && opcode <= 6;
        Optional<IwarpCheck> check = Stream.of(IwarpCheck.values())
                .filter(each -> CqeStatus.of(each).code() == status)
                .findFirst();
        if ((status != 0 && check.isEmpty()) || !(response || received || (sendType && POSTED.containsKey(opcode)))) {
            return;
        }
        Cqe cqe = Bench.cqe(header >>> 12 & 0x7ffff, !received, Integer.reverseBytes(fields.getInt(8)));
        cqe.iwarp = true;
        cqe.opcode = POSTED.getOrDefault(opcode, WrOpcode.WR_OPCODE_RDMA_READ);
        cqe.solicited = opcode == 5 || opcode == 6;
        cqe.status = status == 0 ? WcStatus.WC_STATUS_SUCCESS : WcStatus.WC_STATUS_GENERAL_ERR;
        cqe.failedCheck = check.orElse(IwarpCheck.LOCAL);
        cqe.byteLength = fields.getInt(4);
        cqe.immediateOrKey = fields.getInt(8);
        cqe.msn = fields.getInt(12);

        CqLayout single = CqLayout.allocate(card.bench.rings(), 0, 1);
        new Cxgb3AdapterCq(card.bench.rings(), single, (header & 0x400) != 0 ? 0 : 1).write(cqe);
        byte[] mask = ByteBuffer.allocate(recorded.length)
                .putInt(0x7fff_f7ff)
                .putInt(received ? -1 : 0)
                .putInt(!received || opcode == 4 || opcode == 6 ? -1 : 0)
                .putInt(received ? -1 : 0)
                .array();
        Vectors.assertMatches(card.bench.ringBytes(single.ring().address(), recorded.length), recorded, mask);
    }
}
