package io.verbsim.agent.device.hns.driver;

import io.verbsim.agent.device.driver.PageListPool;
import io.verbsim.agent.device.driver.WorkRequests;
import io.verbsim.agent.device.format.Sizes;
import io.verbsim.agent.device.hns.format.DataSegment;
import io.verbsim.agent.device.hns.format.HnsAh;
import io.verbsim.agent.device.hns.format.QpLayout;
import io.verbsim.agent.device.hns.format.WqeCopy;
import io.verbsim.agent.device.hns.format.WqeOpcode;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.ScatterGather;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.WrFlag;

/** Turns the send requests of one QP into WQEs. The rings change only once a request has passed every check. */
public final class WqeWriter {
    private static final int LARGEST_MTU = 4096;

    private final QpProfile qp;
    private final QpLayout layout;
    private final WqeCopy wqe;
    private final PageListPool pageLists;
    private int extHead;
    private int pathMtu = LARGEST_MTU;
    private int qkey;
    private int serviceLevel;

    WqeWriter(QpProfile qp, WqeCopy wqe, PageListPool pageLists) {
        this.qp = qp;
        this.layout = qp.layout();
        this.wqe = wqe;
        this.pageLists = pageLists;
    }

    void onModified(QpAttr now) {
        pathMtu = now.hasPathMtu() ? 128 << now.getPathMtuValue() : LARGEST_MTU;
        qkey = now.getQkey();
        serviceLevel = now.getAhAttr().getSl();
    }

    /** That of the QP's path, or of the last datagram. */
    int serviceLevel() {
        return serviceLevel;
    }

    public int extHead() {
        return extHead;
    }

    void startAt(int head) {
        extHead = head;
    }

    void write(SendWr request, int index) {
        WqeOpcode opcode = SendChecks.admit(qp, request);
        wqe.header.begin(
                opcode,
                WorkRequests.has(request, WrFlag.WR_FLAG_SIGNALED),
                WorkRequests.has(request, WrFlag.WR_FLAG_SOLICITED));
        int extBytes = layout.datagram() ? draftDatagram(opcode, request) : draftConnected(opcode, request);
        // The extended ring has room for every outstanding WQE at its largest, so it cannot be full.
        if (extBytes > 0) {
            wqe.storeExt(qp.rings(), layout.ext(), extHead, extBytes);
            extHead += Sizes.units(extBytes, DataSegment.LENGTH);
        }
        wqe.publish(qp.rings(), layout.send(), index);
    }

    /** This and the other drafts return how many bytes they have for the extended ring. */
    private int draftDatagram(WqeOpcode opcode, SendWr request) {
        HnsAh ah = (HnsAh) qp.context().addressHandle(request.getAh());
        SendChecks.requireServiceLevel(ah);
        wqe.datagram.write(
                ah, layout.pd(), request.getRemoteQpn(), request.getRemoteQkey() < 0 ? qkey : request.getRemoteQkey());
        // The kernel driver has no inline datagrams, and ignores the flag.
        int extBytes = draftMessage(opcode, request, qp.geometry().maxInline() > 0);
        serviceLevel = ah.serviceLevel();
        return extBytes;
    }

    private int draftConnected(WqeOpcode opcode, SendWr request) {
        wqe.header.strongOrder(opcode == WqeOpcode.LOCAL_INVALIDATE || WorkRequests.has(request, WrFlag.WR_FLAG_FENCE));
        if (opcode == WqeOpcode.BIND) {
            wqe.bind.write(
                    request.getBindMw(),
                    qp.context().isType2Window(request.getBindMw().getRkey()));
            return 0;
        }
        if (opcode == WqeOpcode.FAST_REGISTER) {
            SendChecks.requirePages(request.getFastReg());
            long list = pageLists.take();
            wqe.storePages(qp.rings(), list, request.getFastReg());
            wqe.fastRegister.write(request.getFastReg(), list);
            return 0;
        }
        if (opcode.hasRemoteAddress()) {
            wqe.connected.remote(request.getRemoteAddr(), request.getRkey());
        }
        return opcode.isAtomic() ? draftAtomic(opcode, request) : draftMessage(opcode, request, true);
    }

    private int draftAtomic(WqeOpcode opcode, SendWr request) {
        long length = WorkRequests.length(request);
        int sges = countSges(request);
        SendChecks.requireAtomicResult(opcode, request.getInlineData().isEmpty() ? sges : 0, length);
        describeData(opcode, request, sges, length);
        wqe.header.inline(WorkRequests.has(request, WrFlag.WR_FLAG_INLINE));
        draftSegments(request);
        if (opcode.compares()) {
            wqe.connected.operands(request.getSwap(), request.getCompareAdd());
            wqe.masks.write(request.getSwapMask(), request.getCompareAddMask());
        } else {
            wqe.connected.operands(request.getCompareAdd(), 0);
            wqe.masks.write(request.getCompareAddMask(), 0);
        }
        return opcode.isMasked() ? DataSegment.LENGTH : 0;
    }

    private int draftMessage(WqeOpcode opcode, SendWr request, boolean heedsInlineFlag) {
        long length = WorkRequests.length(request);
        describeData(opcode, request, countSges(request), length);
        if (request.getInlineData().isEmpty()
                && !(heedsInlineFlag && WorkRequests.has(request, WrFlag.WR_FLAG_INLINE))) {
            return draftSegments(request);
        }
        SendChecks.requireInline(qp, opcode, length, pathMtu);
        WorkRequests.gather(request, qp.context().buffers(), wqe.ext);
        return draftInline((int) length);
    }

    private void describeData(WqeOpcode opcode, SendWr request, int sges, long length) {
        wqe.header.length((int) length);
        wqe.header.count(sges);
        wqe.header.extStart(layout.extPerWqe() == 0 ? 0 : layout.ext().slotOf(extHead));
        wqe.header.immediateOrKey(
                opcode.hasImmediate() ? request.getImmData() : opcode.invalidates() ? request.getInvalidateRkey() : 0);
    }

    private int draftSegments(SendWr request) {
        int count = 0;
        for (int index = 0; index < request.getSgListCount(); index++) {
            ScatterGather sge = request.getSgList(index);
            if (sge.getLength() != 0) {
                wqe.segment(layout, count++).write(sge);
            }
        }
        return Math.max(0, count - layout.segmentsInWqe()) * DataSegment.LENGTH;
    }

    /** The bytes have been gathered into the extended slots, and move into the WQE if they fit. */
    private int draftInline(int length) {
        wqe.header.inline(true);
        if (length > layout.inlineInWqe()) {
            wqe.header.inlineInExt(true);
            wqe.header.count(Sizes.units(length, DataSegment.LENGTH));
            return length;
        }
        if (layout.datagram()) {
            wqe.datagram.inline(wqe.ext, length);
        } else {
            wqe.connected.inline(wqe.ext, length);
        }
        return 0;
    }

    private static int countSges(SendWr request) {
        if (!request.getInlineData().isEmpty()) {
            return 1;
        }
        int count = 0;
        for (int index = 0; index < request.getSgListCount(); index++) {
            count += request.getSgList(index).getLength() == 0 ? 0 : 1;
        }
        return count;
    }
}
