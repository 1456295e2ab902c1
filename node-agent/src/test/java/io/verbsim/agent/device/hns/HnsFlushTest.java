package io.verbsim.agent.device.hns;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.DeviceRig;
import io.verbsim.agent.hosted.HostedCq;
import io.verbsim.agent.hosted.HostedQp;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.AhAttr;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpState;
import io.verbsim.v1.QpType;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.SendWr;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The flush waits for the driver. Only a client that polls by calls can see that, since a push reads a CQE at once. */
final class HnsFlushTest {
    private final RecordedNode node = new RecordedNode();
    private final HostedQp qp = node.createQp(QpType.QP_TYPE_UD, QpState.QP_STATE_RTR);

    /** Leaves a failed send, an unsignaled one behind it, and a receive. */
    @BeforeEach
    void failASend() {
        qp.modify(to(QpState.QP_STATE_RTS).toBuilder().setSqPsn(0).build());
        qp.postRecv(List.of(RecvWr.newBuilder().setWrId(3).build()));
        int ah = node.context.createAh(
                node.pd, AhAttr.newBuilder().setDgid("10.0.0.2").build());
        SendWr.Builder send = DeviceRig.SEND.toBuilder().setAh(ah).addSgList(Bench.sge(8, 8, 0xbad00));
        qp.postSend(List.of(send.setWrId(1).build(), send.setWrId(2).build()));
        node.clock.advanceTo(Duration.ofSeconds(1).toNanos());
        assertThat(qp.verbs().state()).isEqualTo(QpState.QP_STATE_ERR);
    }

    @AfterEach
    void closeNode() {
        node.close();
    }

    @Test
    void nothingIsFlushedUntilTheErrorIsPolled() {
        assertThat(poll(node.recvCq)).isEmpty();
        assertThat(poll(node.sendCq)).containsExactly("1 LOC_PROT_ERR UNKNOWN_KEY", "2 WR_FLUSH_ERR FLUSHED");
        assertThat(poll(node.recvCq)).containsExactly("3 WR_FLUSH_ERR FLUSHED");

        qp.postRecv(List.of(RecvWr.newBuilder().setWrId(4).build()));
        assertThat(poll(node.recvCq)).containsExactly("4 WR_FLUSH_ERR FLUSHED");
    }

    @Test
    void moveToErrStartsTheFlushToo() {
        qp.modify(to(QpState.QP_STATE_ERR));
        assertThat(poll(node.recvCq)).containsExactly("3 WR_FLUSH_ERR FLUSHED");
    }

    @Test
    void resetForgetsAFlushThatNeverStarted() {
        qp.modify(to(QpState.QP_STATE_RESET));
        qp.modify(to(QpState.QP_STATE_INIT).toBuilder()
                .setPkeyIndex(0)
                .setPortNum(1)
                .setQkey(1)
                .build());
        qp.modify(to(QpState.QP_STATE_ERR));
        assertThat(poll(node.sendCq)).isEmpty();
        assertThat(poll(node.recvCq)).isEmpty();
    }

    private static QpAttr to(QpState state) {
        return QpAttr.newBuilder().setQpState(state).build();
    }

    private static List<String> poll(HostedCq cq) {
        return cq.poll(9).stream()
                .map(wc -> wc.getWrId() + " " + Words.name(wc.getStatus()) + " "
                        + wc.getReason().getCode())
                .toList();
    }
}
