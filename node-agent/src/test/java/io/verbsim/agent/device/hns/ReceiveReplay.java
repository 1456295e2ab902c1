package io.verbsim.agent.device.hns;

import static io.verbsim.agent.device.Vectors.word;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.Vectors;
import io.verbsim.agent.device.adapter.ReceiveSource;
import io.verbsim.agent.device.adapter.RecvWqe;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.device.hns.format.Doorbell;
import io.verbsim.agent.hosted.HostedQp;
import io.verbsim.v1.QpState;
import io.verbsim.v1.RecvWr;
import java.util.List;
import java.util.stream.Collectors;

/** A recorded call of post_recv or post_srq_recv, on one card for the driver and another for the adapter. */
final class ReceiveReplay {
    private ReceiveReplay() {}

    static void postRecv(JsonNode recorded) {
        JsonNode expect = recorded.get("expect");
        List<RecvWr> requests = Recorded.receives(recorded.get("wrs"));
        if (Recorded.state(recorded) == QpState.QP_STATE_RESET) {
            try (RecordedNode node = new RecordedNode()) {
                HostedQp qp = node.createQp(Recorded.type(recorded), QpState.QP_STATE_RESET);
                Recorded.assertOutcome(Bench.refusalOf(() -> qp.postRecv(requests)), expect);
            }
            return;
        }
        RecordedCard writer = new RecordedCard(recorded);
        RecordedCard.occupy(writer.qp.ownReceives.requests, recorded.get("rq"));
        Recorded.assertOutcome(Bench.refusalOf(() -> writer.qp.postRecv(requests)), expect);
        writer.assertHolds(writer.layout.recv(), expect.path("wqes"));
        Recorded.assertWord(expect, "head", writer.qp.ownReceives.requests.posted());
        writer.assertSignals(expect, writer.layout.recvRecord());

        RecordedCard reader = new RecordedCard(recorded);
        reader.store(reader.layout.recv(), expect.path("wqes"));
        if (expect.hasNonNull("doorbell")) {
            reader.qpAdapter.onDoorbell(RecordedCard.doorbell(expect.get("doorbell")));
        } else {
            int head = word(expect.hasNonNull("record") ? expect.get("record") : recorded.at("/rq/head"));
            reader.bench.rings().writeInt(reader.layout.recvRecord(), Integer.reverseBytes(head));
        }
        assertTakes(reader.qpAdapter, reader.layout.recv(), requests, expect.path("wqes"));
    }

    static void postSrqRecv(JsonNode recorded) {
        JsonNode expect = recorded.get("expect");
        List<RecvWr> requests = Recorded.receives(recorded.get("wrs"));
        RecordedCard writer = new RecordedCard(recorded);
        writer.occupySrq(Vectors.each(recorded.at("/srq/busy")).collect(Collectors.toMap(JsonNode::asInt, slot -> 0L)));
        Recorded.assertWord(recorded.get("srq"), "tail", writer.srq.tail());
        Recorded.assertOutcome(Bench.refusalOf(() -> writer.srq.postRecv(requests)), expect);
        writer.assertHolds(writer.srqLayout.wqes(), expect.path("wqes"));
        writer.assertHolds(writer.srqLayout.index(), expect.path("index"));
        Recorded.assertWord(expect, "head", writer.srq.head());
        writer.assertSignals(expect, Doorbell.NO_RECORD);

        RecordedCard reader = new RecordedCard(recorded);
        reader.store(reader.srqLayout.wqes(), expect.path("wqes"));
        reader.store(reader.srqLayout.index(), expect.path("index"));
        if (expect.hasNonNull("doorbell")) {
            reader.srqAdapter.onDoorbell(RecordedCard.doorbell(expect.get("doorbell")));
        }
        assertThat(reader.srqAdapter.available()).isEqualTo(expect.path("wqes").size());
        assertTakes(reader.srqAdapter, reader.srqLayout.wqes(), requests, expect.path("wqes"));
    }

    private static void assertTakes(ReceiveSource adapter, Ring ring, List<RecvWr> requests, JsonNode wqes) {
        RecvWqe wqe = new RecvWqe();
        for (int index = 0; index < wqes.size(); index++) {
            assertThat(adapter.nextRecv(wqe)).isTrue();
            assertThat(wqe.index % ring.slots())
                    .isEqualTo(wqes.get(index).get("slot").asInt());
            assertThat(Bench.sges(wqe.data))
                    .isEqualTo(Bench.nonEmpty(requests.get(index).getSgListList()));
        }
        assertThat(adapter.nextRecv(wqe)).isFalse();
    }
}
