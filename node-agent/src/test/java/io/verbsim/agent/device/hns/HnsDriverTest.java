package io.verbsim.agent.device.hns;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.DeviceRig;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.v1.BindMw;
import io.verbsim.v1.FastReg;
import io.verbsim.v1.QpType;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.Refusal;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.Wc;
import io.verbsim.v1.WcStatus;
import io.verbsim.v1.WrFlag;
import io.verbsim.v1.WrOpcode;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What no recording covers: our own encodings, and refusals that the real drivers do not make. */
final class HnsDriverTest {
    private static final SendWr ATOMIC = SendWr.newBuilder()
            .setOpcode(WrOpcode.WR_OPCODE_MASKED_ATOMIC_CMP_AND_SWP)
            .addSgList(Bench.sge(0x10, 8, 0x20))
            .setRemoteAddr(0x30)
            .setRkey(0x40)
            .setCompareAdd(0x51)
            .setCompareAddMask(0x52)
            .setSwap(0x61)
            .setSwapMask(0x62)
            .build();

    private final Rig rig = new Rig();

    @AfterEach
    void closeRig() {
        rig.close();
    }

    @Test
    void maskedAtomicIsThePlainOneWithItsMasksInOneExtendedSlot() {
        DeviceRig.Qp qp = rig.rc(1);
        qp.driver.postSend(List.of(
                ATOMIC,
                ATOMIC.toBuilder()
                        .setOpcode(WrOpcode.WR_OPCODE_MASKED_ATOMIC_FETCH_AND_ADD)
                        .build()));
        assertThat(hex(Rig.layout(qp).send().address(), 128)).isEqualTo(hex("""
                88000000 08000000 00000000 00000001 00000000 40000000 3000000000000000
                08000000 20000000 1000000000000000 6100000000000000 5100000000000000
                89000000 08000000 00000000 00000001 01000000 40000000 3000000000000000
                08000000 20000000 1000000000000000 5100000000000000 0000000000000000
                """));
        assertThat(hex(Rig.layout(qp).ext().address(), 32))
                .isEqualTo(hex("6200000000000000 5200000000000000 5200000000000000 0000000000000000"));
    }

    @Test
    void qpWithoutAnExtendedRingRefusesMaskedAtomics() {
        DeviceRig.Qp qp = rig.qp(QpType.QP_TYPE_RC, DeviceRig.cap(1, 2, 0), false, Rig.UNMASKED);
        assertThat(Rig.layout(qp).ext().slots()).isZero();
        assertRefused(qp, ATOMIC, "ERROR_NUMBER_EINVAL UNDECLARED_OPERATION");
    }

    @ParameterizedTest
    @CsvSource({
        "RC, 1, 0, 32",
        "RC, 4, 4096, 32",
        "RC, 5, 0, 64",
        "RC, 64, 0, 1024",
        "UD, 1, 0, 0",
        "UD, 1, 9, 16",
        "UD, 64, 500, 32"
    })
    void inlineRoomIsAtMost32BytesUnlessAnRcQpHasExtendedSlotsAnyway(String type, int sge, int asked, int granted) {
        DeviceRig.Qp qp = rig.qp(QpType.valueOf("QP_TYPE_" + type), DeviceRig.cap(1, sge, asked), false, Rig.UNMASKED);
        assertThat(qp.driver.layout().granted().getMaxInlineData()).isEqualTo(granted);
    }

    @Test
    void requestThatAWqeCannotExpressIsRefusedAndLeavesNoTrace() {
        DeviceRig.Qp qp = rig.rc(4);
        SendWr split = ATOMIC.toBuilder()
                .clearSgList()
                .addSgList(Bench.sge(8, 4, 1))
                .addSgList(Bench.sge(16, 4, 1))
                .build();
        assertRefused(qp, split, "ERROR_NUMBER_EINVAL UNENCODABLE_REQUEST");
        assertRefused(
                qp,
                ATOMIC.toBuilder()
                        .setInlineData(ByteString.copyFrom(new byte[8]))
                        .build(),
                "ERROR_NUMBER_EINVAL UNENCODABLE_REQUEST");
        assertRefused(qp, fastRegister(11, 1), "ERROR_NUMBER_EINVAL UNENCODABLE_REQUEST");
        assertRefused(qp, fastRegister(28, 1), "ERROR_NUMBER_EINVAL UNENCODABLE_REQUEST");
        assertRefused(qp, fastRegister(12, 513), "ERROR_NUMBER_EINVAL PAGE_LIST_TOO_LONG");
        assertRefused(
                qp, DeviceRig.SEND.toBuilder().setSendFlags(32).build(), "ERROR_NUMBER_EINVAL UNSUPPORTED_SEND_FLAG");
        SendWr stray = DeviceRig.SEND.toBuilder()
                .setSendFlags(WrFlag.WR_FLAG_INLINE_VALUE)
                .addSgList(Bench.sge(8, 4, 1))
                .build();
        assertRefused(qp, stray, "ERROR_NUMBER_EFAULT NO_SUCH_BUFFER");
        assertThat(rig.bench.ringBytes(Rig.layout(qp).send().address(), 8192)).containsOnly(0);
        assertThat(qp.doorbells).isZero();
    }

    @Test
    void bindAndFastRegisterKeepAllOfTheirLength() {
        DeviceRig.Qp qp = rig.rc(4);
        qp.postAndFetch(ATOMIC);
        long length = 0x1122_3344_5566_7788L;
        SendWr.Builder request =
                fastRegister(27, 512).toBuilder().setBindMw(BindMw.newBuilder().setLength(length));
        request.getFastRegBuilder().setLength(length);
        assertThat(qp.postAndFetch(request.build()).mapping.length).isEqualTo(length);
        assertThat(qp.postAndFetch(request.setOpcode(WrOpcode.WR_OPCODE_BIND_MW).build()).mapping.length)
                .isEqualTo(length);
    }

    @Test
    void inlineReceiveWhoseBufferHasGoneFailsWithAReasonAndEndsTheQp() {
        DeviceRig.Qp qp = rig.rc(1);
        long buffer = rig.buffers.allocate(64);
        qp.driver.postRecv(
                List.of(RecvWr.newBuilder().addSgList(Bench.sge(buffer, 64, 1)).build()));
        Cqe cqe = Bench.cqe(qp.number, false, 0);
        cqe.inline = true;
        cqe.byteLength = 8;
        rig.cqAdapter.write(cqe);
        rig.buffers.free(buffer);

        Wc failed = Bench.poll(rig.cq);
        assertThat(failed.getStatus()).isEqualTo(WcStatus.WC_STATUS_LOC_PROT_ERR);
        assertThat(failed.getReason().getCode()).isEqualTo("NO_SUCH_BUFFER");
        assertThat(rig.bench.movedToError).containsExactly(qp.number);
    }

    @Test
    void destroyingAQpFreesAllItsRingMemory() {
        for (int round = 0; round < 20; round++) {
            // Each takes more than a tenth of the quota.
            DeviceRig.Qp qp = rig.qp(QpType.QP_TYPE_RC, DeviceRig.cap(32_768, 64, 0), false, rig.allOperations());
            assertThat(qp.postAndFetch(fastRegister(12, 1)).defect).isNull();
            qp.driver.destroy();
        }
    }

    private static SendWr fastRegister(int pageShift, int pages) {
        return SendWr.newBuilder()
                .setOpcode(WrOpcode.WR_OPCODE_FAST_REG_MR)
                .setFastReg(FastReg.newBuilder().setPageShift(pageShift).addAllPages(Collections.nCopies(pages, 0L)))
                .build();
    }

    private static void assertRefused(DeviceRig.Qp qp, SendWr request, String how) {
        Refusal refusal = qp.refusalOf(request);
        assertThat(refusal.getErrorNumber() + " " + refusal.getCode()).isEqualTo(how);
    }

    private String hex(long address, int length) {
        return HexFormat.of().formatHex(rig.bench.ringBytes(address, length));
    }

    private static String hex(String words) {
        return words.replaceAll("\\s", "");
    }
}
