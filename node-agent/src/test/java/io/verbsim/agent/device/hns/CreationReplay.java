package io.verbsim.agent.device.hns;

import static io.verbsim.agent.device.Vectors.word;
import static io.verbsim.agent.device.hns.Recorded.assertWord;

import com.fasterxml.jackson.databind.JsonNode;
import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.DeviceRig;
import io.verbsim.agent.device.hns.format.QpLayout;
import io.verbsim.v1.CreateSrqRequest;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.QpType;
import io.verbsim.v1.SrqAttr;
import org.junit.jupiter.api.Assumptions;

/** The sizes that the real driver chose, or its refusal. */
final class CreationReplay {
    private CreationReplay() {}

    static void createQp(JsonNode recorded) {
        JsonNode asked = recorded.get("cap");
        JsonNode expect = recorded.get("expect");
        QpCap cap = QpCap.newBuilder()
                .setMaxSendWr(word(asked.path("max_send_wr")))
                .setMaxRecvWr(word(asked.path("max_recv_wr")))
                .setMaxSendSge(word(asked.path("max_send_sge")))
                .setMaxRecvSge(word(asked.path("max_recv_sge")))
                .setMaxInlineData(word(asked.path("max_inline")))
                .build();
        QpType type = Recorded.type(recorded);
        Assumptions.assumeTrue(type != QpType.QP_TYPE_UNSPECIFIED, "the API cannot name this type of QP");
        try (RecordedNode node = new RecordedNode()) {
            Recorded.assertOutcome(Bench.refusalOf(() -> node.createQp(type, cap)), expect);
        }
        if (expect.hasNonNull("errno")) {
            return;
        }
        try (Rig rig = new Rig()) {
            DeviceRig.Qp qp = rig.qp(type, cap, false, Rig.UNMASKED);
            QpCap granted = qp.driver.layout().granted();
            assertWord(expect, "sq_depth", granted.getMaxSendWr());
            assertWord(expect, "sq_max_sge", granted.getMaxSendSge());
            assertWord(expect, "rq_depth", granted.getMaxRecvWr());
            assertWord(expect, "rq_max_sge", granted.getMaxRecvSge());
            QpLayout layout = Rig.layout(qp);
            long start = layout.send().address();
            assertWord(expect, "ext_per_wqe", layout.extPerWqe());
            assertWord(expect, "ext_slots", layout.ext().slots());
            assertWord(expect, "ext_offset", (int) (layout.ext().address() - start));
            assertWord(expect, "rq_segs", layout.recv().stride() / 16);
            assertWord(expect, "rq_offset", (int) (layout.recv().address() - start));
            assertWord(expect, "buffer_bytes", layout.geometry().bufferBytes());
        }
    }

    static void createSrq(JsonNode recorded) {
        JsonNode expect = recorded.get("expect");
        try (RecordedNode node = new RecordedNode()) {
            CreateSrqRequest request = CreateSrqRequest.newBuilder()
                    .setPd(node.pd)
                    .setMaxWr(word(recorded.at("/cap/max_wr")))
                    .setMaxSge(word(recorded.at("/cap/max_sge")))
                    .build();
            Runnable create = () -> {
                SrqAttr granted = node.context.createSrq(request).getAttr();
                assertWord(expect, "depth", granted.getMaxWr());
                assertWord(expect, "segs", granted.getMaxSge() + 1);
            };
            Recorded.assertOutcome(Bench.refusalOf(create), expect);
        }
    }
}
