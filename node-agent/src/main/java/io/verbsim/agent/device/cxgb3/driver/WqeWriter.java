package io.verbsim.agent.device.cxgb3.driver;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.device.cxgb3.format.BindSegment;
import io.verbsim.agent.device.cxgb3.format.Cxgb3Limits;
import io.verbsim.agent.device.cxgb3.format.FastRegisterSegment;
import io.verbsim.agent.device.cxgb3.format.GatherSegment;
import io.verbsim.agent.device.cxgb3.format.InvalidateSegment;
import io.verbsim.agent.device.cxgb3.format.Operation;
import io.verbsim.agent.device.cxgb3.format.RdmaOp;
import io.verbsim.agent.device.cxgb3.format.RequestSegment;
import io.verbsim.agent.device.cxgb3.format.TptEntry;
import io.verbsim.agent.device.cxgb3.format.WqeBuffer;
import io.verbsim.agent.device.cxgb3.format.WqeHeader;
import io.verbsim.agent.device.driver.WorkRequests;
import io.verbsim.agent.device.format.DeviceCause;
import io.verbsim.agent.memory.MemoryCause;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.BindMw;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.FastReg;
import io.verbsim.v1.ScatterGather;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.WrFlag;

/**
 * Drafts the WQE of a send-queue request. On iWARP it drops the flags that the real drivers drop; on RC, which real
 * cards never run, every flag counts and keys are judged when they are used.
 */
final class WqeWriter {
    /** An empty read has this for both STags and both addresses, in the host's byte order. */
    private static final int EMPTY_READ = 2;

    private final QpProfile qp;
    private final WqeBuffer draft;
    private final ByteBuf gathered = Unpooled.wrappedBuffer(new byte[Cxgb3Limits.MAX_INLINE]);

    WqeWriter(QpProfile qp) {
        this.qp = qp;
        this.draft = qp.draft();
    }

    boolean signals(SendWr request) {
        return qp.spec().signalAll() || WorkRequests.has(request, WrFlag.WR_FLAG_SIGNALED);
    }

    Operation draft(SendWr request, int count, boolean rc) {
        Operation operation = Operation.require(request.getOpcodeValue());
        if (!qp.spec().operations().contains(operation.verb())) {
            throw WorkRequests.undeclared(operation.verb(), qp.number());
        }
        draft.clear();
        int flits = switch (operation) {
            case SEND, SEND_WITH_INV -> send(operation, request, rc);
            case WRITE -> write(request, rc);
            case READ, READ_WITH_INV -> read(operation, request);
            case FAST_REGISTER -> fastRegister(request.getFastReg());
            case LOCAL_INVALIDATE -> invalidate(request);
            case BIND -> bind(request.getBindMw(), rc);
        };
        boolean fragmented = operation == Operation.FAST_REGISTER
                && request.getFastReg().getPagesCount() > FastRegisterSegment.PAGES_IN_FIRST_SLOT;
        if (fragmented) {
            draft.fragment.write(
                    WqeHeader.FAST_REGISTER,
                    WqeHeader.END,
                    0,
                    FastRegisterSegment.fragmentFlits(request.getFastReg().getPagesCount()));
        }
        draft.header.write(
                operation.wqeOpcode(),
                fragmented ? WqeHeader.START : WqeHeader.WHOLE,
                flags(operation, request, rc),
                flits);
        draft.header.index(count);
        return operation;
    }

    private int flags(Operation operation, SendWr request, boolean rc) {
        if (operation.isRead() && !rc) {
            return 0;
        }
        int fence = switch (operation) {
            case LOCAL_INVALIDATE -> WqeHeader.LOCAL_FENCE;
            case SEND, SEND_WITH_INV -> WqeHeader.READ_FENCE;
            case WRITE -> rc || !qp.kernel() ? WqeHeader.READ_FENCE : 0;
            default -> rc ? WqeHeader.READ_FENCE : 0;
        };
        return (signals(request) ? WqeHeader.COMPLETION : 0)
                | (WorkRequests.has(request, WrFlag.WR_FLAG_SOLICITED) && operation != Operation.BIND
                        ? WqeHeader.SOLICITED
                        : 0)
                | (WorkRequests.has(request, WrFlag.WR_FLAG_FENCE) ? fence : 0);
    }

    private int send(Operation operation, SendWr request, boolean rc) {
        draft.request.write(
                operation.rdmaOp(WorkRequests.has(request, WrFlag.WR_FLAG_SOLICITED)),
                false,
                operation == Operation.SEND_WITH_INV ? request.getInvalidateRkey() : 0);
        return gather(draft.sendGather, request, rc);
    }

    private int write(SendWr request, boolean rc) {
        draft.request.write(RdmaOp.WRITE, false, request.getRkey());
        draft.request.address(request.getRemoteAddr());
        return gather(draft.writeGather, request, rc);
    }

    private int gather(GatherSegment segment, SendWr request, boolean rc) {
        Cxgb3Limits.require(
                DeviceCause.TOO_MANY_SGES, "the number of SGEs", request.getSgListCount(), Cxgb3Limits.MAX_SGE);
        long total = WorkRequests.length(request);
        if (isInline(request, rc)) {
            Cxgb3Limits.require(
                    DeviceCause.INLINE_TOO_LONG, "the length of the inline data", total, Cxgb3Limits.MAX_INLINE);
            WorkRequests.gather(request, qp.context().buffers(), gathered);
            draft.bytes.setBytes(segment.dataOffset(), gathered, 0, (int) total);
            segment.write(total, 0);
            return segment.flits();
        }
        if (total > Cxgb3Limits.MAX_LENGTH) {
            throw Refused.of(
                    ErrorNumber.ERROR_NUMBER_EMSGSIZE,
                    Reason.of(
                            DeviceCause.SGE_TOO_LONG,
                            "the SGEs hold %d bytes, and a WQE of cxgb3 at most %d",
                            total,
                            Cxgb3Limits.MAX_LENGTH));
        }
        for (int index = 0; index < request.getSgListCount(); index++) {
            ScatterGather sge = request.getSgList(index);
            draft.sge(segment.dataOffset(), index).write(sge.getLkey(), sge.getLength(), sge.getAddr());
        }
        segment.write(total, request.getSgListCount());
        return segment.flits();
    }

    /** The kernel driver ignores the flag, which a QP that has asked for inline space cannot want. */
    private boolean isInline(SendWr request, boolean rc) {
        return !request.getInlineData().isEmpty()
                || (WorkRequests.has(request, WrFlag.WR_FLAG_INLINE)
                        && (rc || !qp.kernel() || qp.spec().cap().getMaxInlineData() > 0));
    }

    private int read(Operation operation, SendWr request) {
        Cxgb3Limits.require(DeviceCause.TOO_MANY_SGES, "the number of SGEs of a read", request.getSgListCount(), 1);
        if (!request.getInlineData().isEmpty()) {
            throw Refused.invalid(DeviceCause.UNSUPPORTED_SEND_FLAG, "a read cannot have inline data");
        }
        boolean invalidates = operation == Operation.READ_WITH_INV;
        if (request.getSgListCount() == 0
                || (!qp.kernel() && request.getSgList(0).getLength() == 0)) {
            draft.request.write(RdmaOp.READ_REQUEST, invalidates, Integer.reverseBytes(EMPTY_READ));
            draft.request.address(Long.reverseBytes(EMPTY_READ));
            draft.sink.write(Integer.reverseBytes(EMPTY_READ), 0, Long.reverseBytes(EMPTY_READ));
        } else {
            ScatterGather sink = request.getSgList(0);
            draft.request.write(RdmaOp.READ_REQUEST, invalidates, request.getRkey());
            draft.request.address(request.getRemoteAddr());
            draft.sink.write(sink.getLkey(), sink.getLength(), sink.getAddr());
        }
        return RequestSegment.READ_FLITS;
    }

    private int fastRegister(FastReg request) {
        Cxgb3Limits.require(
                DeviceCause.PAGE_LIST_TOO_LONG,
                "the number of pages",
                request.getPagesCount(),
                Cxgb3Limits.MAX_FAST_REG_PAGES);
        Cxgb3Limits.require(
                DeviceCause.SGE_TOO_LONG, "the length of the region", request.getLength(), Cxgb3Limits.MAX_LENGTH);
        if (request.getPageShift() < Cxgb3Limits.MIN_PAGE_SHIFT
                || request.getPageShift() > Cxgb3Limits.MAX_PAGE_SHIFT) {
            throw Refused.invalid(
                    MemoryCause.BAD_MAPPING,
                    "a page of cxgb3 has from 2^%d to 2^%d bytes, not 2^%d",
                    Cxgb3Limits.MIN_PAGE_SHIFT,
                    Cxgb3Limits.MAX_PAGE_SHIFT,
                    Integer.toUnsignedLong(request.getPageShift()));
        }
        draft.fastRegister.write(request);
        return FastRegisterSegment.flits(request.getPagesCount());
    }

    private int invalidate(SendWr request) {
        draft.invalidate.write(request.getInvalidateRkey());
        return InvalidateSegment.FLITS;
    }

    private int bind(BindMw request, boolean rc) {
        Cxgb3Limits.require(
                DeviceCause.SGE_TOO_LONG, "the length of the window", request.getLength(), Cxgb3Limits.MAX_LENGTH);
        TptEntry region = qp.regions().regionOver(request.getLkey(), request.getAddr(), request.getLength());
        if (region != null) {
            draft.bind.write(request, region.pageSize(), region.pblIndexOf(request.getAddr()));
            return BindSegment.FLITS;
        }
        // A length of zero unbinds, and names no region.
        if (!rc && request.getLength() != 0) {
            qp.regions().refuseUnlessFastRegister(request.getLkey(), request.getAddr(), request.getLength());
        }
        draft.bind.write(request, 0, 0);
        return BindSegment.FLITS;
    }
}
