package io.verbsim.agent.device.cxgb3.driver;

import io.verbsim.agent.device.cxgb3.format.Cxgb3Limits;
import io.verbsim.agent.device.cxgb3.format.PblSpace;
import io.verbsim.agent.device.cxgb3.format.ReceiveSegment;
import io.verbsim.agent.device.cxgb3.format.TptEntry;
import io.verbsim.agent.device.cxgb3.format.WqeBuffer;
import io.verbsim.agent.device.cxgb3.format.WqeHeader;
import io.verbsim.agent.device.driver.WorkQueue;
import io.verbsim.agent.device.driver.WorkRequests;
import io.verbsim.agent.device.format.DeviceCause;
import io.verbsim.agent.memory.MemoryCause;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.ScatterGather;
import java.util.List;

/** The software RQ, and the WQEs of receives. Those of a kernel QP name pages rather than addresses. */
public final class Cxgb3ReceiveQueue {
    private static final long MAX_STAG0_LENGTH = 1L << Cxgb3Limits.MAX_PAGE_SHIFT;
    private static final int STAG0_PAGE_SIZE = Cxgb3Limits.MAX_PAGE_SHIFT - Cxgb3Limits.MIN_PAGE_SHIFT;

    public final WorkQueue requests;

    private final QpProfile qp;
    private final WorkRing ring;
    private final WqeBuffer draft;

    /** The PBL that each STag0 receive holds until it is consumed. */
    private final int[] pbls;

    Cxgb3ReceiveQueue(QpProfile qp, WorkRing ring) {
        this.qp = qp;
        this.ring = ring;
        this.draft = qp.draft();
        this.requests = new WorkQueue(qp.layout().granted().getMaxRecvWr());
        this.pbls = new int[requests.places()];
    }

    void post(List<RecvWr> chain, boolean rc) {
        try {
            WorkRequests.postEach(chain, request -> postOne(request, rc));
        } finally {
            ring.ringDoorbell();
        }
    }

    boolean hasPending() {
        return requests.peeked() != requests.posted();
    }

    void consume() {
        free(pbls[requests.placeOf(requests.consumed())]);
        requests.consume(0);
    }

    void startAt(int count) {
        while (requests.outstanding() > 0) {
            consume();
        }
        requests.startAt(count);
    }

    private void postOne(RecvWr request, boolean rc) {
        int count = request.getSgListCount();
        Cxgb3Limits.require(DeviceCause.TOO_MANY_SGES, "the number of SGEs", count, Cxgb3Limits.MAX_SGE);
        if (requests.full()) {
            throw requests.receiveQueueFull(qp.number(), qp.cq(false).countEntries(qp.number(), false));
        }
        boolean stag0 = qp.kernel() && count > 0 && request.getSgList(0).getLkey() == Regions.STAG0;
        int pbl = stag0 ? qp.regions().allocateForStag0() : PblSpace.NONE;
        try {
            draft.clear();
            for (int index = 0; index < count; index++) {
                ScatterGather sge = request.getSgList(index);
                long address = !qp.kernel()
                        ? sge.getAddr()
                        : stag0 ? locateStag0(index, sge, pbl, rc) : locate(index, sge, rc);
                draft.sge(ReceiveSegment.SGES_AT, index).write(sge.getLkey(), sge.getLength(), address);
            }
            draft.receive.count(count);
            draft.header.write(WqeHeader.RECEIVE, WqeHeader.WHOLE, WqeHeader.COMPLETION, ReceiveSegment.FLITS);
            ring.publish();
        } catch (RuntimeException refused) {
            free(pbl);
            throw refused;
        }
        pbls[requests.placeOf(requests.posted())] = pbl;
        requests.post(request.getWrId());
    }

    /** Says in which page an SGE starts, and returns what is to stand for its address. */
    private long locate(int index, ScatterGather sge, boolean rc) {
        long length = Integer.toUnsignedLong(sge.getLength());
        TptEntry region = qp.regions().regionOver(sge.getLkey(), sge.getAddr(), length);
        if (region != null) {
            draft.receive.locate(index, region.pageSize(), region.pblIndexOf(sge.getAddr()));
            return region.offsetInPage(sge.getAddr());
        }
        if (!rc) {
            qp.regions().refuseUnlessFastRegister(sge.getLkey(), sge.getAddr(), length);
        }
        draft.receive.locate(index, ReceiveSegment.VIRTUAL, 0);
        return sge.getAddr();
    }

    private long locateStag0(int index, ScatterGather sge, int pbl, boolean rc) {
        if (sge.getLkey() != Regions.STAG0) {
            if (!rc) {
                throw Refused.invalid(
                        MemoryCause.WRONG_KEY_KIND,
                        "on cxgb3 a receive that starts with the local DMA key cannot go on with lkey 0x%x",
                        sge.getLkey());
            }
            return locate(index, sge, true);
        }
        Cxgb3Limits.require(
                DeviceCause.SGE_TOO_LONG,
                "the length of an SGE with the local DMA key",
                Integer.toUnsignedLong(sge.getLength()),
                MAX_STAG0_LENGTH);
        draft.receive.locate(index, STAG0_PAGE_SIZE, pbl + index * Regions.STAG0_ENTRIES_PER_SGE);
        return sge.getAddr();
    }

    private void free(int pbl) {
        if (pbl != PblSpace.NONE) {
            qp.regions().freeForStag0(pbl);
        }
    }
}
