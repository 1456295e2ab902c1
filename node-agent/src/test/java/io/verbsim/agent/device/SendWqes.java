package io.verbsim.agent.device;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Bytes;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.agent.device.driver.WorkRequests;
import io.verbsim.agent.memory.Access;
import io.verbsim.agent.memory.Mapping;
import io.verbsim.v1.BindMw;
import io.verbsim.v1.FastReg;
import io.verbsim.v1.ScatterGather;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.WrFlag;
import io.verbsim.v1.WrOpcode;
import io.verbsim.wire.AddressVector;
import java.util.List;
import java.util.Set;

/** Holds what an adapter decoded against the request that was posted. */
public final class SendWqes {
    private static final Set<WrOpcode> ORDERED =
            Set.of(WrOpcode.WR_OPCODE_LOCAL_INV, WrOpcode.WR_OPCODE_BIND_MW, WrOpcode.WR_OPCODE_FAST_REG_MR);

    private SendWqes() {}

    /** Checks the flags and the data of a WQE that has no defect. */
    public static void assertCarries(
            Bench bench, SendWqe wqe, SendWr request, boolean signalAll, boolean inlineGranted) {
        assertCarriesInAnyOrder(bench, wqe, request, signalAll, inlineGranted);
        assertThat(wqe.fence).isEqualTo(WorkRequests.has(request, WrFlag.WR_FLAG_FENCE));
        assertThat(wqe.strongOrder).isEqualTo(ORDERED.contains(request.getOpcode()));
    }

    /** The same, but for what the WQE waits for. */
    public static void assertCarriesInAnyOrder(
            Bench bench, SendWqe wqe, SendWr request, boolean signalAll, boolean inlineGranted) {
        assertThat(wqe.defect).isNull();
        assertThat(wqe.opcode).isEqualTo(request.getOpcode());
        assertThat(wqe.prebuilt).isFalse();
        assertThat(wqe.signaled).isEqualTo(signalAll || (request.getSendFlags() & WrFlag.WR_FLAG_SIGNALED_VALUE) != 0);
        assertThat(wqe.solicited).isEqualTo((request.getSendFlags() & WrFlag.WR_FLAG_SOLICITED_VALUE) != 0);

        List<ScatterGather> sges = Bench.nonEmpty(request.getSgListList());
        byte[] inline = request.getInlineData().toByteArray();
        if (inline.length == 0 && inlineGranted && (request.getSendFlags() & WrFlag.WR_FLAG_INLINE_VALUE) != 0) {
            inline = Bytes.concat(sges.stream()
                    .map(sge -> bench.bufferBytes(sge.getAddr(), sge.getLength()))
                    .toArray(byte[][]::new));
        }
        assertThat(bench.inlineBytes(wqe.data)).isEqualTo(inline);
        assertThat(Bench.sges(wqe.data)).isEqualTo(inline.length > 0 ? List.of() : sges);
        assertOperands(bench, wqe, request);
    }

    public static void assertGoesTo(SendWqe wqe, SendWr request, AddressVector destination) {
        assertThat(wqe.remoteQp).isEqualTo(request.getRemoteQpn());
        assertThat(wqe.qkey).isEqualTo(request.getRemoteQkey());
        assertThat(fields(wqe.destination)).containsExactly(fields(destination));
    }

    private static long[] fields(AddressVector to) {
        return new long[] {
            to.global ? 1 : 0,
            to.gidHigh,
            to.gidLow,
            to.sourceGidIndex,
            to.hopLimit,
            to.trafficClass,
            to.flowLabel,
            to.serviceLevel,
            to.lid,
            to.sourcePathBits,
            to.staticRate,
            to.mac,
            to.vlan
        };
    }

    private static void assertOperands(Bench bench, SendWqe wqe, SendWr request) {
        String name = request.getOpcode().name();
        if (name.contains("RDMA") || name.contains("ATOMIC")) {
            assertThat(wqe.remoteAddress).isEqualTo(request.getRemoteAddr());
            assertThat(wqe.rkey).isEqualTo(request.getRkey());
        }
        long[] operands = {wqe.swapOrAdd, wqe.compare, wqe.swapMask, wqe.compareMask};
        switch (request.getOpcode()) {
            case WR_OPCODE_SEND_WITH_IMM, WR_OPCODE_RDMA_WRITE_WITH_IMM ->
                assertThat(wqe.immediate).isEqualTo(request.getImmData());
            case WR_OPCODE_SEND_WITH_INV, WR_OPCODE_LOCAL_INV ->
                assertThat(wqe.invalidateKey).isEqualTo(request.getInvalidateRkey());
            case WR_OPCODE_ATOMIC_CMP_AND_SWP ->
                assertThat(operands).startsWith(request.getSwap(), request.getCompareAdd());
            case WR_OPCODE_ATOMIC_FETCH_AND_ADD -> assertThat(operands).startsWith(request.getCompareAdd());
            case WR_OPCODE_MASKED_ATOMIC_FETCH_AND_ADD ->
                assertThat(operands).startsWith(request.getCompareAdd(), request.getCompareAddMask());
            case WR_OPCODE_MASKED_ATOMIC_CMP_AND_SWP ->
                assertThat(operands)
                        .containsExactly(
                                request.getSwap(),
                                request.getCompareAdd(),
                                request.getSwapMask(),
                                request.getCompareAddMask());
            case WR_OPCODE_BIND_MW -> assertBinds(bench, wqe.mapping, request.getBindMw());
            case WR_OPCODE_FAST_REG_MR -> assertMaps(wqe.mapping, request.getFastReg());
            default -> {}
        }
    }

    private static void assertBinds(Bench bench, Mapping mapping, BindMw bind) {
        assertThat(new long[] {mapping.key, mapping.regionKey, mapping.address, mapping.length})
                .containsExactly(bind.getRkey(), bind.getLkey(), bind.getAddr(), bind.getLength());
        assertThat(mapping.access).isEqualTo(bind.getAccess() & (Access.REMOTE | Access.ZERO_BASED));
        assertThat(mapping.type2).isEqualTo(bench.isType2Window(bind.getRkey()));
    }

    private static void assertMaps(Mapping mapping, FastReg request) {
        assertThat(new long[] {mapping.key, mapping.pageShift, mapping.address, mapping.length})
                .containsExactly(request.getKey(), request.getPageShift(), request.getIova(), request.getLength());
        // The key table ignores MW_BIND, for which only some WQEs have a bit, and any pages after those needed.
        assertThat(mapping.access & ~Access.MW_BIND)
                .isEqualTo(request.getAccess() & (Access.REMOTE | Access.LOCAL_WRITE));
        long pageSize = 1L << request.getPageShift();
        long needed =
                (Long.remainderUnsigned(request.getIova(), pageSize) + request.getLength() + pageSize - 1) / pageSize;
        assertThat(mapping.pages)
                .isEqualTo(request.getPagesList().stream()
                        .limit(Math.max(needed, mapping.pages.length))
                        .mapToLong(page -> page)
                        .toArray());
    }
}
