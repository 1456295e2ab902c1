package io.verbsim.agent.device.mlx4;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Longs;
import com.google.protobuf.ByteString;
import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.DeviceRig;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.agent.device.format.DeviceCause;
import io.verbsim.v1.FastReg;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.QpType;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.Refusal;
import io.verbsim.v1.ScatterGather;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.WrFlag;
import io.verbsim.v1.WrOpcode;
import io.verbsim.wire.AddressVector;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What our driver does that neither real one does, and that no recording therefore shows. */
final class Mlx4DriverTest {
    private final Rig rig = new Rig();

    @AfterEach
    void closeRig() {
        rig.close();
    }

    @Test
    void everyQpGetsAtLeastWhatItAskedForAndCanUseAllThatItGot() {
        SplittableRandom random = new SplittableRandom(1);
        int ah = rig.addressHandle(new AddressVector());
        for (int round = 0; round < 1500; round++) {
            QpType type = QpType.forNumber(random.nextInt(2, 5));
            int wr = round % 100 == 0 ? 16_351 : random.nextInt(100);
            QpCap asked = DeviceRig.cap(
                    wr, random.nextInt(33) >> random.nextInt(5), random.nextInt(885) >> random.nextInt(11));
            Set<WrOpcode> operations = random.nextBoolean() ? Rig.ALL : Rig.USER;
            DeviceRig.Qp qp = rig.qp(type, asked, random.nextBoolean(), operations);
            QpCap granted = qp.driver.layout().granted();
            asked.getAllFields()
                    .forEach((field, value) -> assertThat((int) granted.getField(field))
                            .as("%s of %s", field, asked)
                            .isGreaterThanOrEqualTo((int) value));

            SendWr.Builder widest = SendWr.newBuilder()
                    .setAh(ah)
                    .setOpcode(type == QpType.QP_TYPE_UD ? WrOpcode.WR_OPCODE_SEND : WrOpcode.WR_OPCODE_RDMA_WRITE);
            List<SendWr> requests = new ArrayList<>(List.of(
                    widest.clone().addAllSgList(sges(granted.getMaxSendSge())).build(),
                    widest.clone()
                            .setInlineData(ByteString.copyFrom(new byte[granted.getMaxInlineData()]))
                            .build()));
            operations.stream()
                    .filter(operation ->
                            type != QpType.QP_TYPE_UD && operation.name().contains("ATOMIC"))
                    .forEach(atomic -> requests.add(SendWr.newBuilder()
                            .setOpcode(atomic)
                            .addAllSgList(sges(1))
                            .build()));
            for (SendWr request : requests) {
                SendWqe wqe = qp.postAndFetch(request);
                assertThat(wqe.defect).isNull();
                assertThat(wqe.data.totalLength())
                        .isEqualTo(8L * request.getSgListCount()
                                + request.getInlineData().size());
                qp.complete(wqe);
                Bench.poll(rig.cq);
            }
            qp.driver.destroy();
        }
    }

    @Test
    void destroyedQueuesGiveBackAllTheirMemory() {
        DeviceRig.Qp qp = rc(0, Rig.ALL);
        qp.driver.postSend(List.of(fastRegister(4096, 12, 0x1000), fastRegister(4096, 12, 0x1000)));
        qp.driver.destroy();
        rig.srq(4, 1).driver().destroy();
        rig.cq.destroy();
        assertThat(rig.ringQuota.used()).isZero();
    }

    @Test
    void fastRegistersShareAPageListUnlessTheyOverlap() {
        DeviceRig.Qp qp = rc(0, Rig.ALL);
        long idle = rig.ringQuota.used();
        for (int count = 0; count < 100; count++) {
            qp.complete(qp.postAndFetch(fastRegister(4096, 12, 0x1000)));
            Bench.poll(rig.cq);
        }
        assertThat(rig.ringQuota.used() - idle).isEqualTo(4096);
    }

    @Test
    void badPageListReachesTheKeyTableAsBadAsItIs() {
        DeviceRig.Qp qp = rc(0, Rig.ALL);
        qp.complete(qp.postAndFetch(fastRegister(3 * 4096, 12, 0x1000, 0x2000, 0x3000)));
        Bench.poll(rig.cq);

        assertThat(qp.postAndFetch(fastRegister(3 * 4096, 12, 0x7000)).mapping.pages)
                .containsExactly(0x7000);
        assertThat(qp.postAndFetch(fastRegister(-1L, 12, 0x7000)).mapping.pages).containsExactly(0x7000);
        assertThat(qp.postAndFetch(fastRegister(4096, 76, 0x7000)).mapping.pages)
                .isEmpty();
        assertThat(qp.postAndFetch(fastRegister(4096, 12, 0x7001)).mapping.pages[0] % 4096)
                .isNotZero();
        assertRefused(qp.refusalOf(fastRegister(4096, 12, new long[512])), "EINVAL", "PAGE_LIST_TOO_LONG");
    }

    @Test
    void kernelQpWithoutInlineSpaceIgnoresTheFlagButRefusesInlineData() {
        DeviceRig.Qp qp = rc(0, Rig.ALL);
        SendWr flagged = DeviceRig.SEND.toBuilder()
                .setSendFlags(WrFlag.WR_FLAG_INLINE_VALUE)
                .addAllSgList(sges(1))
                .build();
        assertThat(Bench.sges(qp.postAndFetch(flagged).data)).isEqualTo(sges(1));
        assertRefused(
                qp.refusalOf(DeviceRig.SEND.toBuilder()
                        .setInlineData(ByteString.copyFromUtf8("x"))
                        .build()),
                "ENOMEM",
                "INLINE_TOO_LONG");
    }

    @Test
    void requestsThatWouldCrashOrCorruptARealDriverAreRefused() {
        DeviceRig.Qp qp = rc(0, Rig.USER);
        SendWr.Builder atomic = SendWr.newBuilder().setOpcode(WrOpcode.WR_OPCODE_ATOMIC_CMP_AND_SWP);
        SendWr.Builder inline = DeviceRig.SEND.toBuilder().setSendFlags(WrFlag.WR_FLAG_INLINE_VALUE);

        assertRefused(qp.refusalOf(atomic.clone().addAllSgList(sges(2)).build()), "ENOMEM", "TOO_MANY_SGES");
        assertRefused(
                qp.refusalOf(
                        atomic.setInlineData(ByteString.copyFrom(new byte[28])).build()),
                "ENOMEM",
                "INLINE_TOO_LONG");
        assertRefused(qp.refusalOf(inline.addAllSgList(sges(1)).build()), "EFAULT", "NO_SUCH_BUFFER");
        assertRefused(
                qp.refusalOf(DeviceRig.SEND.toBuilder()
                        .addSgList(Bench.sge(0, 0x8000_0004, 1))
                        .build()),
                "EINVAL",
                "SGE_TOO_LONG");
        assertThat(qp.adapter.nextSend(new SendWqe())).isFalse();
        assertThat(qp.doorbells).isZero();
    }

    @Test
    void operationMustBeOneThatTheDeviceHasAndTheQpDeclared() {
        DeviceRig.Qp qp = rc(0, Rig.USER);
        WrOpcode lacking = WrOpcode.WR_OPCODE_RDMA_READ_WITH_INV;
        assertRefused(qp.refusalOf(fastRegister(0, 12)), "EINVAL", "UNDECLARED_OPERATION");
        assertRefused(qp.refusalOf(SendWr.newBuilder().setOpcode(lacking).build()), "EINVAL", "UNSUPPORTED_OPERATION");
        assertRefused(
                qp.refusalOf(DeviceRig.SEND.toBuilder().setSendFlags(64).build()), "EINVAL", "UNSUPPORTED_SEND_FLAG");
        assertRefused(Bench.refusalOf(() -> rc(0, Set.of(lacking))).orElseThrow(), "EINVAL", "UNSUPPORTED_OPERATION");
    }

    @ParameterizedTest
    @ValueSource(ints = {913, Integer.MAX_VALUE, -1})
    void inlineSizeBeyondTheLargestWqeIsRefused(int inline) {
        Refusal refusal = Bench.refusalOf(() -> rc(inline, Rig.USER)).orElseThrow();
        assertRefused(refusal, "EINVAL", "QUEUE_TOO_LARGE");
        assertThat(refusal.getSentence()).endsWith("at most 912");
    }

    @Test
    void fullSendQueueSaysWhatHoldsItsSlots() {
        DeviceRig.Qp qp = rc(0, Rig.USER);
        SendWr signaled = DeviceRig.SEND.toBuilder()
                .setSendFlags(WrFlag.WR_FLAG_SIGNALED_VALUE)
                .build();
        qp.complete(qp.postAndFetch(signaled));
        qp.complete(qp.postAndFetch(signaled));
        qp.driver.postSend(List.of(signaled));
        qp.driver.postSend(Collections.nCopies(28, DeviceRig.SEND));
        assertThat(qp.refusalOf(signaled).getSentence())
                .isEqualTo("the send queue of QP 72 is full: of its 31 outstanding requests, 28 are unsignaled"
                        + " and 2 have a completion that has not been polled");
    }

    @Test
    void qpOnAnSrqTakesNoReceivesOfItsOwn() {
        DeviceRig.Qp qp = rig.qpOn(rig.srq(4, 1).driver());
        assertRefused(
                Bench.refusalOf(() -> qp.driver.postRecv(List.of(RecvWr.getDefaultInstance())))
                        .orElseThrow(),
                "EINVAL",
                "NO_RECEIVE_QUEUE");
    }

    @Test
    void readWithMoreSgesThanMaxSgeRdFailsInTheAdapter() {
        DeviceRig.Qp qp = rig.qp(QpType.QP_TYPE_RC, DeviceRig.cap(4, 32, 0), false, Rig.USER);
        SendWr.Builder read =
                SendWr.newBuilder().setOpcode(WrOpcode.WR_OPCODE_RDMA_READ).addAllSgList(sges(30));
        assertThat(qp.postAndFetch(read.build()).defect).isNull();
        assertThat(qp.postAndFetch(read.addAllSgList(sges(1)).build()).defect.cause())
                .isEqualTo(DeviceCause.TOO_MANY_SGES);
    }

    private DeviceRig.Qp rc(int inline, Set<WrOpcode> operations) {
        return rig.qp(QpType.QP_TYPE_RC, DeviceRig.cap(16, 2, inline), false, operations);
    }

    private static List<ScatterGather> sges(int count) {
        return Collections.nCopies(count, Bench.sge(0x1000, 8, 0x200));
    }

    private static SendWr fastRegister(long length, int pageShift, long... pages) {
        return SendWr.newBuilder()
                .setOpcode(WrOpcode.WR_OPCODE_FAST_REG_MR)
                .setFastReg(FastReg.newBuilder()
                        .setLength(length)
                        .setPageShift(pageShift)
                        .addAllPages(Longs.asList(pages)))
                .build();
    }

    private static void assertRefused(Refusal refusal, String errno, String cause) {
        assertThat(refusal.getErrorNumber().name()).isEqualTo("ERROR_NUMBER_" + errno);
        assertThat(refusal.getCode()).isEqualTo(cause);
    }
}
