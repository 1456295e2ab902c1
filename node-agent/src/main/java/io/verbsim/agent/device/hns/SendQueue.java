package io.verbsim.agent.device.hns;

import io.verbsim.agent.device.PageListPool;
import io.verbsim.agent.device.WorkQueue;
import io.verbsim.agent.device.WorkRequests;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.WrFlag;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongConsumer;

/** The driver's account of a send queue: which requests are outstanding, and which one a CQE names. */
final class SendQueue {
    final WorkQueue requests;
    final WqeWriter writer;

    private final QpProfile qp;
    private final QpLayout layout;
    private final HnsDriverCq cq;
    private final LongConsumer doorbell;
    private final PageListPool pageLists;
    private final Consumer<SendWr> postOne = this::postOne;

    SendQueue(QpProfile qp, HnsDriverCq cq, WqeCopy draft, LongConsumer doorbell) {
        this.qp = qp;
        this.layout = qp.layout();
        this.cq = cq;
        this.doorbell = doorbell;
        this.requests = new WorkQueue(layout.send().slots());
        this.pageLists = new PageListPool(qp.rings(), WqeCopy.PAGE_LIST_LENGTH, requests);
        this.writer = new WqeWriter(qp, draft, pageLists);
    }

    void post(List<SendWr> chain) {
        int before = requests.posted();
        try {
            WorkRequests.postEach(chain, postOne);
        } finally {
            if (requests.posted() != before) {
                Doorbell.SEND.writeRecord(qp.rings(), layout.sendRecord(), requests.posted());
                doorbell.accept(Doorbell.send(qp.number(), requests.posted(), writer.serviceLevel()));
            }
        }
    }

    long peek(int wqeIndex) {
        return requests.peek(passedOver(wqeIndex, requests.peeked()));
    }

    void consume(int wqeIndex) {
        requests.consume(passedOver(wqeIndex, requests.consumed()));
    }

    /** Forgets all requests, and goes on from these heads of the send ring and the extended ring. */
    void startAt(int head, int extHead) {
        requests.startAt(head);
        writer.startAt(extHead);
        pageLists.freeAll();
        Doorbell.SEND.writeRecord(qp.rings(), layout.sendRecord(), head);
    }

    void destroy() {
        pageLists.freeAll();
    }

    /** The user driver looks at the SGEs first, and the kernel driver, which UD follows, at the room. */
    private void postOne(SendWr request) {
        if (!(layout.datagram() && requests.full())) {
            SendChecks.requireRoomForSges(qp, request);
        }
        if (requests.full()) {
            throw requests.sendQueueFull(qp.number(), cq.countEntries(qp.number(), true));
        }
        writer.write(request, requests.posted());
        requests.post(request.getWrId(), layout.signalAll() || WorkRequests.has(request, WrFlag.WR_FLAG_SIGNALED));
    }

    /** How many unsignaled requests lie between a count and the WQE that a CQE names. */
    private int passedOver(int wqeIndex, int count) {
        return layout.signalAll() ? 0 : layout.send().slotOf(wqeIndex - count);
    }
}
