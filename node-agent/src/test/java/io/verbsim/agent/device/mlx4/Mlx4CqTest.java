package io.verbsim.agent.device.mlx4;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.DeviceRig;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.format.DeviceCause;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.v1.QpType;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.Wc;
import io.verbsim.v1.WcOpcode;
import io.verbsim.v1.WcStatus;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

final class Mlx4CqTest {
    private final Rig rig = new Rig();
    private final DeviceRig.Qp qp = rig.qp(QpType.QP_TYPE_RC, DeviceRig.cap(16, 1, 0), false, Rig.ALL);

    @AfterEach
    void closeRig() {
        rig.close();
    }

    @Test
    void armingFiresOnceForTheNextEntryAndNotForOlderOnes() {
        assertThat(completeSend()).isFalse();
        for (int event = 0; event < 9; event++) {
            rig.cq.arm(false);
            assertThat(completeSend()).isTrue();
            rig.cq.onEvent();
            assertThat(completeSend()).isFalse();
        }
    }

    @Test
    void solicitedOnlyWaitsForASolicitedReceiveOrAnError() {
        rig.cq.arm(true);
        Cqe cqe = Bench.cqe(qp.number, false, 0);
        assertThat(rig.cqAdapter.write(cqe)).isFalse();
        cqe.send = true;
        cqe.solicited = true;
        assertThat(rig.cqAdapter.write(cqe)).isFalse();
        cqe.send = false;
        assertThat(rig.cqAdapter.write(cqe)).isTrue();

        rig.cq.onEvent();
        rig.cq.arm(true);
        cqe.solicited = false;
        cqe.status = WcStatus.WC_STATUS_WR_FLUSH_ERR;
        assertThat(rig.cqAdapter.write(cqe)).isTrue();
    }

    @Test
    void armingForAnyOutranksALaterArmingForSolicited() {
        rig.cq.arm(false);
        rig.cq.arm(true);
        assertThat(completeSend()).isTrue();
    }

    @Test
    void timestampIsWidenedAcrossTheWrapOfItsFortyEightBits() {
        long wrap = 6000L << 48;
        Cqe cqe = Bench.cqe(qp.number, true, qp.postAndFetch(DeviceRig.SEND).index);
        cqe.timestampNs = wrap - 5;
        rig.cqAdapter.write(cqe);
        rig.nowNs = wrap + Duration.ofHours(70).toNanos();
        assertThat(Bench.poll(rig.cq).getTimestampNs()).isEqualTo(wrap - 5);
    }

    @Test
    void datagramKeepsItsSourceAndTakesItsTimeFromTheDriver() {
        DeviceRig.Qp ud = rig.qp(QpType.QP_TYPE_UD, DeviceRig.cap(1, 1, 0), false, Rig.ALL);
        ud.driver.postRecv(List.of(RecvWr.newBuilder().setWrId(8).build()));
        Cqe cqe = Bench.cqe(ud.number, false, 0);
        cqe.datagram = true;
        cqe.sourceQp = 0xabcdef;
        cqe.sourceLid = 0x1234;
        cqe.serviceLevel = 13;
        cqe.timestampNs = 1000;
        rig.cqAdapter.write(cqe);
        rig.nowNs = 1001;
        assertThat(Bench.poll(rig.cq))
                .isEqualTo(Wc.newBuilder()
                        .setWrId(8)
                        .setOpcode(WcOpcode.WC_OPCODE_RECV)
                        .setQpNum(ud.number)
                        .setSrcQp(0xabcdef)
                        .setSlid(0x1234)
                        .setSl(13)
                        .setTimestampNs(1001)
                        .build());
    }

    @Test
    void resetTakesBackSendCompletionsWhetherPeekedAtOrNot() {
        DeviceRig.Qp other = rig.qp(QpType.QP_TYPE_RC, DeviceRig.cap(16, 8, 0), true, Rig.ALL);
        for (int id = 0; id < 4; id++) {
            SendWr request = DeviceRig.SEND.toBuilder().setWrId(id).build();
            qp.complete(qp.postAndFetch(request));
            other.complete(other.postAndFetch(request));
        }
        for (int peeks = 0; peeks < 3; peeks++) {
            assertThat(rig.cq.peek(Wc.newBuilder())).isTrue();
        }

        other.reset();
        rig.cq.consume(2);
        other.complete(other.postAndFetch(DeviceRig.SEND.toBuilder().setWrId(9).build()));

        assertThat(Stream.generate(() -> Bench.poll(rig.cq).getWrId()).limit(3)).containsExactly(2L, 3L, 9L);
        assertThat(rig.cq.peek(Wc.newBuilder())).isFalse();
    }

    @Test
    void entryOfAnUnknownQpIsReportedAndDroppedWithoutUpsettingTheCount() {
        completeSend();
        rig.cqAdapter.write(Bench.cqe(999, true, 0));
        qp.complete(qp.postAndFetch(DeviceRig.SEND.toBuilder().setWrId(7).build()));

        Wc.Builder completion = Wc.newBuilder();
        assertThat(rig.cq.peek(completion) && rig.cq.peek(completion.clear())).isTrue();
        assertThat(completion.getWrId()).isEqualTo(7);
        rig.cq.consume(2);
        assertThat(rig.cq.peek(completion)).isFalse();
        assertThat(rig.bench.reported)
                .containsExactly(
                        new Reason(DeviceCause.MALFORMED_CQE, "CQ 3 had an entry for QP 999, which does not use it"));
    }

    private boolean completeSend() {
        return qp.complete(qp.postAndFetch(DeviceRig.SEND));
    }
}
