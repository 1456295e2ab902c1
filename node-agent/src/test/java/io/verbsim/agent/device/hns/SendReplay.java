package io.verbsim.agent.device.hns;

import static io.verbsim.agent.device.Vectors.word;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Iterables;
import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.Dumps;
import io.verbsim.agent.device.SendWqes;
import io.verbsim.agent.device.Vectors;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.agent.hosted.HostedQp;
import io.verbsim.v1.FastReg;
import io.verbsim.v1.QpState;
import io.verbsim.v1.RingRecord;
import io.verbsim.v1.SendWr;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Map;

/** A recorded call of post_send. */
final class SendReplay {
    private static final Map<String, Integer> OPCODES_OF_REFUSED = Map.of(
            "MASKED_ATOMIC_CMP_AND_SWP",
            8,
            "MASKED_ATOMIC_FETCH_AND_ADD",
            9,
            "REG_MR",
            10,
            "LOCAL_INV",
            11,
            "BIND_MW",
            12);

    private final JsonNode recorded;
    private final JsonNode expect;
    private final RecordedCard card;
    private final List<SendWr> requests;

    private SendReplay(JsonNode recorded) {
        this.recorded = recorded;
        this.expect = recorded.get("expect");
        this.card = new RecordedCard(recorded);
        this.requests = Vectors.each(recorded.get("wrs"))
                .map(wr -> Recorded.send(wr, card.bench))
                .toList();
    }

    static void postSend(JsonNode recorded) {
        if (Recorded.state(recorded).getNumber() < QpState.QP_STATE_RTS_VALUE) {
            new SendReplay(recorded).verbsRefuseIt();
            return;
        }
        new SendReplay(recorded).driverWritesTheRecordedBytes();
        new SendReplay(recorded).adapterReadsTheRecordedBytes();
    }

    /** An operation of the card that the recorded driver refused has no recorded WQE, so the adapter reads ours. */
    static void postWhatWasRefused(JsonNode recorded) {
        SendReplay replay = new SendReplay(recorded);
        RecordedCard card = replay.card;
        int head = word(recorded.at("/sq/head"));
        card.qp.postSend(replay.requests);
        card.qpAdapter.onDoorbell(Iterables.getOnlyElement(card.doorbells));

        byte[] written = card.bench.ringBytes(card.layout.send().addressOf(head), 1);
        assertThat(written[0] & 0x1f)
                .isEqualTo(OPCODES_OF_REFUSED.get(recorded.at("/wrs/0/opcode").asText()));
        SendWqe wqe = new SendWqe();
        assertThat(card.qpAdapter.nextSend(wqe)).isTrue();
        assertThat(wqe.index).isEqualTo(head);
        Rig.assertCarries(card.bench, card.qp, wqe, Iterables.getOnlyElement(replay.requests));
        assertThat(card.qpAdapter.nextSend(wqe)).isFalse();
    }

    private void verbsRefuseIt() {
        try (RecordedNode node = new RecordedNode()) {
            HostedQp qp = node.createQp(Recorded.type(recorded), Recorded.state(recorded));
            Recorded.assertOutcome(Bench.refusalOf(() -> qp.postSend(requests)), expect);
        }
    }

    private void driverWritesTheRecordedBytes() {
        RecordedCard.occupy(card.qp.sends.requests, recorded.get("sq"));
        recorded.get("wrs").findValues("page_list_addr").forEach(list -> card.nextAddresses.add(Vectors.number(list)));
        Recorded.assertOutcome(Bench.refusalOf(() -> card.qp.postSend(requests)), expect);
        card.assertHolds(card.layout.send(), expect.path("wqes"));
        card.assertHolds(card.layout.ext(), expect.path("ext"));
        Recorded.assertWord(expect, "head", card.qp.sends.requests.posted());
        Recorded.assertWord(expect, "ext_head", card.qp.sends.writer.extHead());
        card.assertSignals(expect, card.layout.sendRecord());
        JsonNode wqes = expect.path("wqes");
        for (int index = 0; index < wqes.size(); index++) {
            RingRecord dump = card.qp.dump(wqes.size()).get(0);
            Dumps.assertDecodes(
                    Dumps.assertShows(dump, wqes.get(index).get("slot").asInt(), wqes.get(index)), requests.get(index));
        }
    }

    /** No driver of ours has touched this card. */
    private void adapterReadsTheRecordedBytes() {
        card.store(card.layout.send(), expect.path("wqes"));
        card.store(card.layout.ext(), expect.path("ext"));
        SendWqe wqe = new SendWqe();
        assertThat(card.qpAdapter.nextSend(wqe)).as("a WQE before the doorbell").isFalse();
        if (!expect.hasNonNull("doorbell")) {
            return;
        }
        card.qpAdapter.onDoorbell(RecordedCard.doorbell(expect.get("doorbell")));
        for (int index = 0; index < expect.get("wqes").size(); index++) {
            JsonNode wr = recorded.get("wrs").get(index);
            SendWr request = requests.get(index);
            storePageList(wr, request.getFastReg());
            assertThat(card.qpAdapter.nextSend(wqe)).isTrue();
            assertThat(wqe.index).isEqualTo((word(recorded.at("/sq/head")) + index) & 0xffff);
            Rig.assertCarries(card.bench, card.qp, wqe, request);
            if (card.layout.datagram()) {
                int qkey = request.getRemoteQkey() < 0 ? word(recorded.at("/qp/qkey")) : request.getRemoteQkey();
                SendWqes.assertGoesTo(
                        wqe, request.toBuilder().setRemoteQkey(qkey).build(), Recorded.destination(wr.get("ah")));
                assertThat(wqe.destination.udpSourcePort)
                        .isEqualTo(wr.at("/ah/udp_sport").asInt());
            }
        }
        assertThat(card.qpAdapter.nextSend(wqe)).isFalse();
    }

    private void storePageList(JsonNode wr, FastReg request) {
        ByteBuffer list =
                ByteBuffer.allocate(request.getPagesCount() * Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        request.getPagesList().forEach(list::putLong);
        card.bench.storeInRing(Vectors.number(wr.path("page_list_addr")), list.array());
    }
}
