package io.verbsim.agent.transport.ib;

import static io.verbsim.agent.transport.ib.Bench.RECEIVE_PSN;
import static io.verbsim.agent.transport.ib.Bench.SEND_PSN;
import static io.verbsim.agent.transport.ib.Bench.TIMEOUT_NS;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpState;
import io.verbsim.v1.QpType;
import io.verbsim.v1.WrOpcode;
import io.verbsim.wire.Aeth;
import io.verbsim.wire.Opcode;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Holds and markers, as one RC QP meets them. */
class FlowControlTest {
    private final Bench bench = new Bench(QpType.QP_TYPE_RC, rts -> rts);

    @AfterEach
    void close() {
        bench.close();
    }

    @Test
    void timeoutWaitsForTheEchoOfItsMarker() {
        sendWithoutEchoes();

        bench.pass(100 * TIMEOUT_NS);
        assertThat(bench.sent()).isEmpty();
        assertThat(bench.stalls()).containsExactly("WAITING_IN_QUEUE");

        assertThat(bench.markers).singleElement().satisfies(bench::echo);
        assertThat(bench.trace()).containsExactly("RC_SEND_ONLY " + SEND_PSN);
    }

    @Test
    void echoFromBeforeTheLatestPacketSaysNothingAboutIt() {
        sendWithoutEchoes();
        bench.pass(TIMEOUT_NS);
        bench.acknowledge(SEND_PSN, Aeth.ACK);
        sendWithoutEchoes();
        bench.pass(2 * TIMEOUT_NS);

        assertThat(bench.markers).singleElement().satisfies(bench::echo);
        assertThat(bench.sent()).isEmpty();

        bench.echo(bench.markers.get(1));
        assertThat(bench.trace()).containsExactly("RC_SEND_ONLY " + (SEND_PSN + 1));
    }

    @Test
    void heldResponderEchoesOnlyBehindItsAnswer() {
        bench.holdPeer(true);
        bench.arrive(
                Opcode.RC_READ_REQUEST,
                RECEIVE_PSN,
                0,
                frame -> frame.reth().address(bench.address).rkey(bench.key).dmaLength(8));
        bench.mark(7);
        assertThat(bench.sent()).isEmpty();
        assertThat(bench.echoes).isEmpty();

        bench.holdPeer(false);

        assertThat(bench.trace()).containsExactly("RC_READ_RESPONSE_ONLY " + RECEIVE_PSN);
        assertThat(bench.echoes).containsExactly(7L);
    }

    @Test
    void qpThatFailsWhileItOwesAnAnswerStillEchoes() {
        bench.holdPeer(true);
        bench.postReceive(0, 8);
        bench.arrive(Opcode.RC_SEND_ONLY, RECEIVE_PSN, 8);
        bench.mark(7);

        bench.qp.modify(QpAttr.newBuilder().setQpState(QpState.QP_STATE_ERR).build());

        assertThat(bench.echoes).containsExactly(7L);
    }

    private void sendWithoutEchoes() {
        bench.echoing = false;
        bench.post(WrOpcode.WR_OPCODE_SEND, 8, 0);
        assertThat(bench.sent()).hasSize(1);
    }
}
