package io.verbsim.agent.device.mlx4.driver;

import io.verbsim.agent.device.driver.PageListPool;
import io.verbsim.agent.device.driver.WorkQueue;
import io.verbsim.agent.device.driver.WorkRequests;
import io.verbsim.agent.device.driver.WqeSlots;
import io.verbsim.agent.device.mlx4.format.Flavour;
import io.verbsim.agent.device.mlx4.format.PageList;
import io.verbsim.agent.device.mlx4.format.QpLayout;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpState;
import io.verbsim.v1.RingRecord;
import io.verbsim.v1.SendWr;
import java.util.List;

/** The driver's account of a send queue: which requests are outstanding, and which one a CQE names. */
final class Mlx4SendQueue implements WqeSlots {
    private final QpProfile qp;
    private final Mlx4DriverCq cq;
    final WorkQueue requests;
    private final PageListPool pageLists;
    private final WqeWriter writer;
    private final SendRing ring;

    /** In shrunk mode: the ring index at which each request ends. */
    private final int[] ends;

    Mlx4SendQueue(QpProfile qp, Mlx4DriverCq cq, WqeDraft draft) {
        this.qp = qp;
        this.cq = cq;

        this.requests = new WorkQueue(qp.sq().maxPost());
        this.pageLists = new PageListPool(qp.rings(), PageList.BYTES, requests);
        this.writer = new WqeWriter(qp, draft, pageLists);
        this.ring = new SendRing(qp, draft);
        this.ends = new int[ring.shrunk() ? requests.places() : 0];
        ring.reset();
    }

    void post(List<SendWr> chain) {
        int before = requests.posted();
        try {
            WorkRequests.postEach(chain, this::postOne);
        } finally {
            if (requests.posted() != before) {
                qp.context()
                        .ring(
                                QpLayout.DOORBELL,
                                Integer.toUnsignedLong(qp.layout().sendDoorbell()));
            }
        }
    }

    @Override
    public long peek(int wqeIndex) {
        return requests.peek(passedOver(wqeIndex, requests.peeked()));
    }

    @Override
    public void consume(int wqeIndex) {
        requests.consume(passedOver(wqeIndex, requests.consumed()));
        if (ring.shrunk()) {
            ring.release(ends[requests.placeOf(requests.consumed() - 1)]);
        }
    }

    void onModified(QpState from, QpAttr now) {
        writer.onModified(from, now);
    }

    RingRecord dump(int limit) {
        return ring.shrunk()
                ? ring.dumpShrunk(requests, ends, limit)
                : requests.dump("SQ", qp.layout().send(), limit, ring::dump);
    }

    void reset() {
        requests.startAt(0);
        pageLists.freeAll();
        ring.reset();
    }

    void destroy() {
        pageLists.freeAll();
    }

    private void postOne(SendWr request) {
        if (requests.full()) {
            throw requests.sendQueueFull(qp.number(), cq.countEntries(qp.number(), true));
        }
        int end = ring.publish(writer.draft(request, ring.nextAddress()));

        if (ring.shrunk()) {
            ends[requests.placeOf(requests.posted())] = end;
        }
        requests.post(request.getWrId(), writer.signals(request));
    }

    /**
     * How many unsignaled requests lie between a count and the WQE that a CQE names. With sq_sig_all the kernel does
     * not look: there are none, and in shrunk mode the index counts slots rather than requests.
     */
    private int passedOver(int wqeIndex, int count) {
        return qp.flavour() == Flavour.KERNEL && qp.signalAll() ? 0 : (wqeIndex - count) & QpLayout.COUNTER_MASK;
    }
}
