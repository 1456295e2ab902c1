package io.verbsim.agent.device.hns.driver;

import io.verbsim.agent.device.driver.PageListPool;
import io.verbsim.agent.device.driver.WorkQueue;
import io.verbsim.agent.device.driver.WorkRequests;
import io.verbsim.agent.device.driver.WqeSlots;
import io.verbsim.agent.device.hns.format.Doorbell;
import io.verbsim.agent.device.hns.format.QpLayout;
import io.verbsim.agent.device.hns.format.WqeCopy;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.WrFlag;
import java.util.List;
import java.util.function.Consumer;

/** The driver's account of a send queue: which requests are outstanding, and which one a CQE names. */
public final class HnsSendQueue implements WqeSlots {
    public final WorkQueue requests;
    public final WqeWriter writer;

    private final QpProfile qp;
    private final QpLayout layout;
    private final HnsDriverCq cq;
    private final PageListPool pageLists;
    private final Consumer<SendWr> postOne = this::postOne;

    HnsSendQueue(QpProfile qp, HnsDriverCq cq, WqeCopy draft) {
        this.qp = qp;
        this.layout = qp.layout();
        this.cq = cq;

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
                qp.context()
                        .ring(Doorbell.OFFSET, Doorbell.send(qp.number(), requests.posted(), writer.serviceLevel()));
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
    }

    /** Forgets all requests, and goes on from these heads of the send ring and the extended ring. */
    public void startAt(int head, int extHead) {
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
