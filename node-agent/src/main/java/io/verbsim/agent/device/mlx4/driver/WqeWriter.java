package io.verbsim.agent.device.mlx4.driver;

import io.verbsim.agent.device.driver.PageListPool;
import io.verbsim.agent.device.driver.WorkRequests;
import io.verbsim.agent.device.format.DeviceCause;
import io.verbsim.agent.device.format.QpSpec;
import io.verbsim.agent.device.mlx4.format.ControlSegment;
import io.verbsim.agent.device.mlx4.format.DataSegment;
import io.verbsim.agent.device.mlx4.format.Flavour;
import io.verbsim.agent.device.mlx4.format.Mlx4Ah;
import io.verbsim.agent.device.mlx4.format.Mlx4Limits;
import io.verbsim.agent.device.mlx4.format.WqeFormat;
import io.verbsim.agent.device.mlx4.format.WqeOpcode;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.FastReg;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpState;
import io.verbsim.v1.ScatterGather;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.WrFlag;
import org.jspecify.annotations.Nullable;

/** Checks the send requests of one QP and turns them into segments. */
final class WqeWriter {
    /** IBV_SEND_IP_CSUM. */
    private static final int IP_CHECKSUM = 16;

    private static final int KNOWN_FLAGS = WrFlag.WR_FLAG_FENCE_VALUE
            | WrFlag.WR_FLAG_SIGNALED_VALUE
            | WrFlag.WR_FLAG_SOLICITED_VALUE
            | WrFlag.WR_FLAG_INLINE_VALUE
            | IP_CHECKSUM;

    private final QpProfile qp;
    private final WqeDraft draft;
    private final PageListPool pageLists;
    private final @Nullable MlxHeader mlxHeader;

    WqeWriter(QpProfile qp, WqeDraft draft, PageListPool pageLists) {
        this.qp = qp;
        this.draft = draft;
        this.pageLists = pageLists;
        this.mlxHeader = qp.format() == WqeFormat.MLX ? new MlxHeader(qp.context(), qp.number()) : null;
    }

    void onModified(QpState from, QpAttr now) {
        if (mlxHeader != null) {
            mlxHeader.onModified(from, now);
        }
    }

    boolean signals(SendWr request) {
        return qp.signalAll() || WorkRequests.has(request, WrFlag.WR_FLAG_SIGNALED);
    }

    /** Drafts the WQE for the slot at an address, or refuses the request. */
    WqeOpcode draft(SendWr request, long address) {
        WqeOpcode opcode = admit(request);
        ControlSegment control = draft.begin(qp.rings(), address, qp.sq().maxWqeBytes());
        control.flags(flags(opcode, request));
        control.immediate(immediate(opcode, request));
        if (mlxHeader != null) {
            mlxHeader.addTo(draft, addressHandle(request), opcode, request);
            addData(request);
            draft.addData().writeIcrcSlot();
            mlxHeader.advance();
        } else {
            if (qp.format() == WqeFormat.DATAGRAM) {
                Mlx4Ah ah = addressHandle(request);
                draft.addDatagram().write(ah, qp.layout().link(), request.getRemoteQpn(), request.getRemoteQkey());
            } else {
                addOperands(opcode, request);
            }
            if (!opcode.isKeyOperation()) {
                addData(request);
            }
        }
        control.size(draft.length(), WorkRequests.has(request, WrFlag.WR_FLAG_FENCE));
        return opcode;
    }

    /** Checks in the order of the real drivers. Like them, it leaves the opcode against the QP type to the device. */
    private WqeOpcode admit(SendWr request) {
        WqeOpcode known = WqeOpcode.of(request.getOpcode());
        int sges = request.getInlineData().isEmpty() ? request.getSgListCount() : 0;
        int maxSge = maxSge(known);
        if (sges > maxSge) {
            throw qp.tooManySges(QpSpec.operationName(request.getOpcodeValue()), sges, maxSge);
        }
        WqeOpcode opcode = known != null ? known : WqeOpcode.require(request.getOpcodeValue());
        if (!qp.opcodes().contains(opcode)) {
            throw WorkRequests.undeclared(opcode.operation(), qp.number());
        }
        int unsupported = request.getSendFlags() & ~KNOWN_FLAGS;
        if (qp.flavour() == Flavour.USER
                && qp.format() == WqeFormat.DATAGRAM
                && !qp.config().checksumOffload()) {
            unsupported |= request.getSendFlags() & IP_CHECKSUM;
        }
        if (unsupported != 0) {
            throw WorkRequests.unsupportedFlags(unsupported, qp.number());
        }
        return opcode;
    }

    /** The operands of an atomic take room that was granted to SGEs. */
    private int maxSge(@Nullable WqeOpcode opcode) {
        int granted = qp.sq().maxSge();
        if (opcode == null
                || !opcode.isAtomic()
                || qp.format() != WqeFormat.CONNECTED
                || !qp.opcodes().contains(opcode)) {
            return granted;
        }
        return Math.min(granted, (qp.sq().maxWqeBytes() - opcode.dataOffset()) / DataSegment.LENGTH);
    }

    private int flags(WqeOpcode opcode, SendWr request) {
        boolean checksums = (request.getSendFlags() & IP_CHECKSUM) != 0
                && (qp.flavour() == Flavour.KERNEL || qp.format() == WqeFormat.DATAGRAM);
        return (signals(request) ? ControlSegment.SIGNALED : 0)
                | (WorkRequests.has(request, WrFlag.WR_FLAG_SOLICITED) ? ControlSegment.SOLICITED : 0)
                | (checksums ? ControlSegment.CHECKSUMS : 0)
                | (opcode.isKeyOperation() && qp.format() == WqeFormat.CONNECTED ? ControlSegment.STRONG_ORDER : 0);
    }

    private int immediate(WqeOpcode opcode, SendWr request) {
        if (opcode.hasImmediate()) {
            return request.getImmData();
        }
        boolean writesKey = qp.flavour() == Flavour.KERNEL || qp.format() == WqeFormat.CONNECTED;
        return opcode == WqeOpcode.SEND_INVALIDATE && writesKey ? request.getInvalidateRkey() : 0;
    }

    private Mlx4Ah addressHandle(SendWr request) {
        return (Mlx4Ah) qp.context().addressHandle(request.getAh());
    }

    private void addOperands(WqeOpcode opcode, SendWr request) {
        if (opcode.shape() == WqeOpcode.Shape.RDMA || opcode.isAtomic()) {
            draft.addRemoteAddress().write(request.getRemoteAddr(), request.getRkey());
        }
        switch (opcode) {
            case COMPARE_SWAP -> draft.addAtomic().operands(request.getSwap(), request.getCompareAdd());
            case FETCH_ADD -> draft.addAtomic().operands(request.getCompareAdd(), 0);
            case MASKED_FETCH_ADD -> draft.addAtomic().operands(request.getCompareAdd(), request.getCompareAddMask());
            case MASKED_COMPARE_SWAP ->
                draft.addMaskedAtomic()
                        .operands(request.getSwap(), request.getCompareAdd())
                        .masks(request.getSwapMask(), request.getCompareAddMask());
            case LOCAL_INVALIDATE -> draft.addLocalInvalidate().write(request.getInvalidateRkey(), qp.flavour());
            case BIND ->
                draft.addBind()
                        .write(
                                request.getBindMw(),
                                qp.context().isType2Window(request.getBindMw().getRkey()));
            case FAST_REGISTER -> addFastRegister(request.getFastReg());
            default -> {}
        }
    }

    private void addFastRegister(FastReg request) {
        if (request.getPagesCount() > Mlx4Limits.MAX_FAST_REG_PAGES) {
            throw Refused.invalid(
                    DeviceCause.PAGE_LIST_TOO_LONG,
                    "the fast-register lists %d pages, and mlx4 takes at most %d",
                    request.getPagesCount(),
                    Mlx4Limits.MAX_FAST_REG_PAGES);
        }
        draft.addFastRegister(request, pageLists.take());
    }

    private void addData(SendWr request) {
        // The kernel driver has no inline sends, and ignores the flag.
        boolean heedsFlag = qp.flavour() == Flavour.USER || qp.sq().maxInline() > 0;
        if (!request.getInlineData().isEmpty() || (heedsFlag && WorkRequests.has(request, WrFlag.WR_FLAG_INLINE))) {
            addInline(request);
            return;
        }
        for (int index = 0; index < request.getSgListCount(); index++) {
            ScatterGather sge = request.getSgList(index);
            if ((sge.getLength() & DataSegment.INLINE) != 0) {
                throw Refused.invalid(
                        DeviceCause.SGE_TOO_LONG,
                        "SGE %d has %d bytes, and a send WQE can express at most %d",
                        index,
                        Integer.toUnsignedLong(sge.getLength()),
                        Integer.MAX_VALUE);
            }
            // The user driver writes an empty SGE as an inline segment with no bytes.
            boolean emptyInline = sge.getLength() == 0 && qp.flavour() == Flavour.USER;
            draft.addData().write(emptyInline ? DataSegment.INLINE : sge.getLength(), sge.getLkey(), sge.getAddr());
        }
    }

    private void addInline(SendWr request) {
        long length = WorkRequests.length(request);
        if (length > qp.sq().maxInline()) {
            throw Refused.noMemory(
                    DeviceCause.INLINE_TOO_LONG,
                    "the request has %d inline bytes, and the max_inline_data of QP %d is %d",
                    length,
                    qp.number(),
                    qp.sq().maxInline());
        }
        draft.addInline(request, qp.context().buffers(), (int) length);
    }
}
