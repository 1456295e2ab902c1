package io.verbsim.agent.transport.ib;

import static io.verbsim.agent.transport.ib.Bench.MTU;
import static io.verbsim.agent.transport.ib.Bench.SEND_PSN;
import static io.verbsim.agent.transport.ib.Bench.TIMEOUT_NS;
import static io.verbsim.v1.WrOpcode.WR_OPCODE_ATOMIC_FETCH_AND_ADD;
import static io.verbsim.v1.WrOpcode.WR_OPCODE_RDMA_READ;
import static io.verbsim.v1.WrOpcode.WR_OPCODE_RDMA_WRITE;
import static io.verbsim.v1.WrOpcode.WR_OPCODE_SEND;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.Event;
import io.verbsim.v1.EventType;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpState;
import io.verbsim.v1.QpType;
import io.verbsim.v1.Wc;
import io.verbsim.v1.WrFlag;
import io.verbsim.wire.Aeth;
import io.verbsim.wire.Frame;
import io.verbsim.wire.Opcode;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class RcRequesterTest {
    private Bench bench = new Bench(QpType.QP_TYPE_RC, rts -> rts);

    @AfterEach
    void close() {
        bench.close();
    }

    @Test
    void messageIsCutAtThePathMtuAndItsPsnsWrap() {
        bench.post(WR_OPCODE_SEND, 2 * MTU + 1, 0);
        List<Frame> frames = bench.sent();
        assertThat(frames)
                .extracting(Frame::opcode)
                .containsExactly(Opcode.RC_SEND_FIRST, Opcode.RC_SEND_MIDDLE, Opcode.RC_SEND_LAST);
        assertThat(frames).extracting(frame -> frame.bth().psn()).containsExactly(0xff_fffe, 0xff_ffff, 0);
        assertThat(frames).extracting(Frame::payloadLength).containsExactly(MTU, MTU, 1);
        assertThat(frames).extracting(frame -> frame.bth().ackRequest()).containsExactly(false, false, true);
        bench.acknowledge(0xff_ffff, Aeth.ACK);
        assertThat(bench.statuses()).isEmpty();
        bench.acknowledge(0, Aeth.ACK);
        assertThat(bench.statuses()).containsExactly("SUCCESS");
    }

    @Test
    void sequenceNakSendsEverythingFromThatPsnAgainButOnlyOnce() {
        bench.post(WR_OPCODE_RDMA_WRITE, 3 * MTU, 0);
        bench.post(WR_OPCODE_SEND, 1, 0);
        bench.sent();
        bench.acknowledge(0xff_ffff, Aeth.NAK_SEQUENCE);
        assertThat(bench.trace()).containsExactly("RC_WRITE_MIDDLE 16777215", "RC_WRITE_LAST 0", "RC_SEND_ONLY 1");
        bench.acknowledge(0xff_ffff, Aeth.NAK_SEQUENCE);
        assertThat(bench.trace()).isEmpty();
    }

    @Test
    void readResumesAtTheFirstLostResponse() {
        bench.post(WR_OPCODE_RDMA_READ, 3 * MTU + 5, 0);
        bench.sent();
        bench.arrive(Opcode.RC_READ_RESPONSE_FIRST, SEND_PSN, MTU);
        bench.arrive(Opcode.RC_READ_RESPONSE_MIDDLE, 0, MTU);
        bench.arrive(Opcode.RC_READ_RESPONSE_LAST, 1, 5);
        assertThat(bench.sent()).singleElement().satisfies(frame -> {
            assertThat(frame.bth().psn()).isEqualTo(0xff_ffff);
            assertThat(frame.reth().address()).isEqualTo(0x1000 + MTU);
            assertThat(frame.reth().dmaLength()).isEqualTo(2 * MTU + 5);
        });
        bench.arrive(Opcode.RC_READ_RESPONSE_FIRST, 0xff_ffff, MTU);
        bench.arrive(Opcode.RC_READ_RESPONSE_MIDDLE, 0, MTU);
        bench.arrive(Opcode.RC_READ_RESPONSE_LAST, 1, 5);
        assertThat(bench.poll()).extracting(Wc::getByteLen).containsExactly(3 * MTU + 5);
        assertThat(Stream.of(0, MTU, 2 * MTU, 3 * MTU + 4, 3 * MTU + 5).map(offset -> (int) bench.byteAt(offset)))
                .containsExactly(-2, -1, 0, 1, 0);
    }

    @Test
    void ackPastAnUnansweredAtomicIsAnImpliedNak() {
        bench.post(WR_OPCODE_ATOMIC_FETCH_AND_ADD, 8, 0);
        bench.post(WR_OPCODE_SEND, 1, 0);
        bench.sent();
        bench.acknowledge(0xff_ffff, Aeth.ACK);
        assertThat(bench.statuses()).isEmpty();
        assertThat(bench.trace()).containsExactly("RC_FETCH_ADD 16777214", "RC_SEND_ONLY 16777215");
    }

    @Test
    void readsWaitForTheDepthAndFencedRequestsForAllReads() {
        IntStream.range(0, 3).forEach(i -> bench.post(WR_OPCODE_RDMA_READ, 1, 0));
        bench.post(WR_OPCODE_SEND, 1, WrFlag.WR_FLAG_FENCE_VALUE);
        assertThat(bench.trace()).containsExactly("RC_READ_REQUEST 16777214", "RC_READ_REQUEST 16777215");
        bench.arrive(Opcode.RC_READ_RESPONSE_ONLY, SEND_PSN, 1);
        assertThat(bench.trace()).containsExactly("RC_READ_REQUEST 0");
        bench.arrive(Opcode.RC_READ_RESPONSE_ONLY, 0xff_ffff, 1);
        assertThat(bench.trace()).isEmpty();
        bench.arrive(Opcode.RC_READ_RESPONSE_ONLY, 0, 1);
        assertThat(bench.trace()).containsExactly("RC_SEND_ONLY 1");
    }

    @Test
    void windowBoundsWhatIsUnacknowledgedAndItsLastPacketAsksForAnAck() {
        bench.post(WR_OPCODE_RDMA_WRITE, 4 << 20, 0);
        List<Frame> first = bench.sent();
        assertThat(first.size() * MTU).isBetween(64 << 10, 1 << 20);
        assertThat(first.get(first.size() - 1).bth().ackRequest()).isTrue();
        bench.acknowledge(SEND_PSN + 99, Aeth.ACK);
        assertThat(bench.sent()).hasSize(100);
    }

    @Test
    void ackTimerStartsWhenThePacketLeavesNotWhenItIsPosted() {
        bench.writable = false;
        bench.post(WR_OPCODE_SEND, 1, 0);
        bench.pass(100 * TIMEOUT_NS);
        bench.writable = true;
        assertThat(bench.sent()).hasSize(1);
        bench.pass(TIMEOUT_NS - 1);
        assertThat(bench.sent()).isEmpty();
        bench.pass(1);
        assertThat(bench.sent()).hasSize(1);
    }

    @Test
    void progressRestoresTheRetries() {
        bench.post(WR_OPCODE_SEND, 1, 0);
        bench.post(WR_OPCODE_SEND, 1, 0);
        bench.sent();
        bench.pass(7 * TIMEOUT_NS);
        bench.acknowledge(SEND_PSN, Aeth.ACK);
        bench.pass(7 * TIMEOUT_NS);
        assertThat(bench.statuses()).containsExactly("SUCCESS");
        bench.pass(TIMEOUT_NS);
        assertThat(bench.statuses()).containsExactly("RETRY_EXC_ERR");
    }

    @Test
    void rnrNakIsWaitedOutForItsTimerAndCounted() {
        bench.close();
        bench = new Bench(QpType.QP_TYPE_RC, rts -> rts.setRnrRetry(2));
        bench.post(WR_OPCODE_SEND, 1, 0);
        for (int retry = 0; retry < 2; retry++) {
            assertThat(bench.sent()).hasSize(1);
            bench.acknowledge(SEND_PSN, Aeth.RNR_NAK | 12);
            bench.pass(639_999);
            assertThat(bench.sent()).isEmpty();
            bench.pass(1);
        }
        bench.acknowledge(SEND_PSN, Aeth.RNR_NAK | 12);
        assertThat(bench.statuses()).containsExactly("RNR_RETRY_EXC_ERR");
    }

    @Test
    void localErrorWaitsForEarlierRequestsAndFlushesLaterOnes() {
        bench.post(WR_OPCODE_SEND, 1, 0);
        bench.post(WR_OPCODE_ATOMIC_FETCH_AND_ADD, 4, 0);
        bench.post(WR_OPCODE_SEND, 1, 0);
        assertThat(bench.sent()).hasSize(1);
        assertThat(bench.statuses()).isEmpty();
        bench.acknowledge(SEND_PSN, Aeth.ACK);
        List<Wc> completions = bench.poll();
        assertThat(completions)
                .extracting(done -> Words.name(done.getStatus()))
                .containsExactly("SUCCESS", "LOC_LEN_ERR", "WR_FLUSH_ERR");
        assertThat(completions)
                .extracting(done -> done.getReason().getCode())
                .containsExactly("", "BAD_MESSAGE_LENGTH", "FLUSHED");
    }

    @Test
    void responseOfTheWrongKindOrLengthIsABadResponse() {
        bench.post(WR_OPCODE_RDMA_READ, 10, 0);
        bench.sent();
        bench.arrive(Opcode.RC_READ_RESPONSE_ONLY, SEND_PSN, 11);
        assertThat(bench.statuses()).containsExactly("BAD_RESP_ERR");
        assertThat(bench.byteAt(0)).isZero();
    }

    @Test
    void ackForWhatWasNeverSentCompletesNothing() {
        bench.post(WR_OPCODE_SEND, 1, 0);
        bench.sent();
        bench.acknowledge(5, Aeth.ACK);
        assertThat(bench.statuses()).isEmpty();
    }

    @Test
    void drainingFinishesWhatHasStartedAndHoldsBackTheRest() {
        bench.post(WR_OPCODE_SEND, 1, 0);
        bench.sent();
        bench.qp.modify(QpAttr.newBuilder()
                .setQpState(QpState.QP_STATE_SQD)
                .setEnSqdAsyncNotify(true)
                .build());
        bench.post(WR_OPCODE_SEND, 1, 0);
        bench.pass(TIMEOUT_NS);
        assertThat(bench.trace()).containsExactly("RC_SEND_ONLY 16777214");
        assertThat(bench.qp.verbs().query().getSqDraining()).isTrue();
        assertThat(bench.context.verbs().events().isEmpty()).isTrue();
        bench.acknowledge(SEND_PSN, Aeth.ACK);
        assertThat(bench.trace()).isEmpty();
        assertThat(bench.context.verbs().events().take())
                .extracting(Event::getType)
                .containsExactly(EventType.EVENT_TYPE_SQ_DRAINED);
        bench.qp.modify(QpAttr.newBuilder().setQpState(QpState.QP_STATE_RTS).build());
        assertThat(bench.trace()).containsExactly("RC_SEND_ONLY 16777215");
    }

    @Test
    void changeOfAttributesWhileDrainingKeepsTheRequestForTheEvent() {
        bench.post(WR_OPCODE_SEND, 1, 0);
        bench.sent();
        bench.qp.modify(QpAttr.newBuilder()
                .setQpState(QpState.QP_STATE_SQD)
                .setEnSqdAsyncNotify(true)
                .build());
        bench.qp.modify(QpAttr.newBuilder().setMinRnrTimer(1).build());
        bench.acknowledge(SEND_PSN, Aeth.ACK);
        bench.sent();
        assertThat(bench.context.verbs().events().take())
                .extracting(Event::getType)
                .containsExactly(EventType.EVENT_TYPE_SQ_DRAINED);
    }
}
