package io.verbsim.agent.device.mlx4;

import io.verbsim.agent.device.PageListPool;
import io.verbsim.agent.device.RingDump;
import io.verbsim.agent.device.WorkQueue;
import io.verbsim.agent.device.WorkRequests;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpState;
import io.verbsim.v1.RingRecord;
import io.verbsim.v1.SendWr;
import java.util.List;
import java.util.function.IntConsumer;

/** The driver's account of a send queue: which requests are outstanding, and which one a CQE names. */
final class SendQueue {
    private final QpProfile qp;
    private final Mlx4DriverCq cq;
    private final IntConsumer doorbell;
    final WorkQueue requests;
    private final PageListPool pageLists;
    private final WqeWriter writer;
    private final SendRing ring;

    /** In shrunk mode: the ring index at which each request ends. */
    private final int[] ends;

    SendQueue(QpProfile qp, Mlx4DriverCq cq, WqeDraft draft, IntConsumer doorbell) {
        this.qp = qp;
        this.cq = cq;
        this.doorbell = doorbell;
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
                doorbell.accept(qp.layout().sendDoorbell());
            }
        }
    }

    long peek(int wqeIndex) {
        return requests.peek(passedOver(wqeIndex, requests.peeked()));
    }

    void consume(int wqeIndex) {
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
                : RingDump.of("SQ", qp.layout().send(), requests, limit, ring::dump);
    }

    void reset() {
        requests.reset();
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
