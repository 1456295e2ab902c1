package io.verbsim.agent.device.cxgb3;

import static io.verbsim.v1.WcStatus.WC_STATUS_LOC_ACCESS_ERR;
import static io.verbsim.v1.WcStatus.WC_STATUS_SUCCESS;
import static io.verbsim.v1.WcStatus.WC_STATUS_WR_FLUSH_ERR;
import static io.verbsim.v1.WrOpcode.WR_OPCODE_RDMA_READ;
import static io.verbsim.v1.WrOpcode.WR_OPCODE_SEND;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.adapter.IwarpCheck;
import io.verbsim.agent.device.adapter.IwarpQp;
import io.verbsim.agent.device.cxgb3.format.CqEntry;
import io.verbsim.agent.device.cxgb3.format.RdmaOp;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.Wc;
import io.verbsim.v1.WcStatus;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What the recordings do not cover: the real drivers' defects, slots and arming, and the seam to a transport. */
final class Cxgb3DriverTest {
    private final Rig rig = new Rig(true, true, 4);

    @AfterEach
    void free() {
        rig.close();
    }

    @Test
    void unsignaledReadYieldsNothingButHoldsBackWhatFollows() {
        List<Cqe> done = rig.post(Rig.request(1, WR_OPCODE_RDMA_READ, false), Rig.request(2, WR_OPCODE_SEND, true));

        rig.write(done.get(1));
        assertThat(rig.pollAll()).isEmpty();
        rig.write(done.get(0));
        assertThat(rig.pollAll()).map(Wc::getWrId).containsExactly(2L);
    }

    @Test
    void flushBehindUnsignaledWorkCompletesNothingTwice() {
        rig.write(rig.post(
                        Rig.request(1, WR_OPCODE_SEND, false),
                        Rig.request(2, WR_OPCODE_SEND, true),
                        Rig.request(3, WR_OPCODE_SEND, false))
                .get(1));

        rig.adapter.iwarp().onClosed(false);

        assertThat(outcomes()).containsExactly(Map.entry(2L, WC_STATUS_SUCCESS), Map.entry(3L, WC_STATUS_WR_FLUSH_ERR));
        assertThat(rig.stream.flushes).isOne();
    }

    @Test
    void failureThatOvertakesAReadFlushesItAndKeepsItsOwnStatus() {
        Cqe failed = rig.post(Rig.request(1, WR_OPCODE_RDMA_READ, true), Rig.request(2, WR_OPCODE_SEND, false))
                .get(1);
        failed.status = WcStatus.WC_STATUS_GENERAL_ERR;
        failed.failedCheck = IwarpCheck.STAG;

        rig.write(failed);

        assertThat(outcomes())
                .containsExactly(Map.entry(1L, WC_STATUS_WR_FLUSH_ERR), Map.entry(2L, WC_STATUS_LOC_ACCESS_ERR));
    }

    @ParameterizedTest
    @CsvSource({"0x04,LOC_ACCESS_ERR", "0x09,GENERAL_ERR", "0x0d,GENERAL_ERR"})
    void failedReadResponseIsReportedWhateverItsStatus(int status, String expected) {
        rig.post(Rig.request(1, WR_OPCODE_RDMA_READ, false));

        new CqEntry().begin(Rig.QP, false, RdmaOp.READ_RESPONSE, status).store(rig.rings, Rig.cqRing(4), 0);

        assertThat(outcomes()).containsExactly(Map.entry(1L, WcStatus.valueOf("WC_STATUS_" + expected)));
    }

    @Test
    void responseToTheOpeningReadIsNotTakenForAPostedOne() {
        Cqe opening = rig.post(Rig.request(1, WR_OPCODE_RDMA_READ, true)).get(0);
        opening.immediateOrKey = 1;

        rig.write(opening);

        assertThat(rig.pollAll()).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(value = WcStatus.class, mode = EnumSource.Mode.EXCLUDE, names = "UNRECOGNIZED")
    void everyInfiniBandStatusSurvivesTheCqeOnRc(WcStatus status) {
        try (Rig rc = new Rig(false, false, 4)) {
            Cqe cqe = rc.post(Rig.request(1, WR_OPCODE_RDMA_READ, true)).get(0);
            cqe.status = status;
            rc.write(cqe);

            assertThat(rc.pollAll()).map(Wc::getStatus).containsExactly(status);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "STAG,SEND_WITH_INVALIDATE,QP_ACCESS_ERR,0/2/9",
        "STAG,WRITE,QP_REQ_ERR,0/1/0",
        "BOUNDS,WRITE,QP_REQ_ERR,1/1/1",
        "BOUNDS,READ_REQUEST,QP_REQ_ERR,0/1/1",
        "BOUNDS,READ_RESPONSE,QP_ACCESS_ERR,1/1/1",
        "BOUNDS,POSTED_REQUEST,QP_ACCESS_ERR,0/1/1",
        "NO_RECEIVE,SEND,QP_FATAL,1/2/2",
        "LENGTH,SEND,QP_FATAL,1/2/5",
        "CRC,SEND,QP_FATAL,2/3/2",
        "LOCAL,POSTED_REQUEST,QP_FATAL,0/0/0"
    })
    void failedCheckChoosesTheEventAndTheTerminate(
            IwarpCheck check, IwarpQp.Subject subject, String event, String terminate) {
        rig.adapter.iwarp().onError(check, subject);

        assertThat(rig.stream.events).map(Words::name).containsExactly(event);
        assertThat(rig.stream.terminates).containsExactly(terminate);
    }

    @Test
    void slotsStayTakenUntilConsumedAndComeBackWithAReset() {
        SendWr send = Rig.request(1, WR_OPCODE_SEND, true);
        rig.post(send, send, send, send).forEach(rig::write);
        rig.post(send, send, send, send);
        assertThat(rig.cq.peek(Wc.newBuilder())).isTrue();

        assertThat(rig.cqAdapter.full()).isTrue();
        assertThat(Bench.refusalOf(() -> rig.post(send)).orElseThrow().getSentence())
                .contains("8 outstanding", "4 have a completion");

        rig.reset();
        assertThat(rig.pollAll()).isEmpty();
        rig.post(send, send, send, send).forEach(rig::write);
        assertThat(rig.cqAdapter.full()).isTrue();
        assertThat(rig.pollAll()).hasSize(4);
    }

    @Test
    void armedCqFiresOnceAndForWhatWasAsked() {
        Cqe plain = Bench.cqe(Rig.QP, false, 0);
        Cqe solicited = plain.copy();
        solicited.solicited = true;

        rig.cq.arm(true);
        assertThat(Stream.of(plain, solicited, solicited).map(rig.cqAdapter::write))
                .containsExactly(false, true, false);
        rig.cq.arm(false);
        rig.cq.arm(true);
        assertThat(rig.cqAdapter.write(plain)).isTrue();
    }

    @Test
    void destroyedQueuesGiveAllTheirMemoryBack() {
        rig.driver.destroy();
        rig.cq.destroy();

        assertThat(rig.quota.used()).isZero();
    }

    private List<Map.Entry<Long, WcStatus>> outcomes() {
        return rig.pollAll().stream()
                .map(done -> Map.entry(done.getWrId(), done.getStatus()))
                .toList();
    }
}
