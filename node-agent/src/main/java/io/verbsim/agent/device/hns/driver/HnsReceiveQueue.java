package io.verbsim.agent.device.hns.driver;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.device.driver.WorkQueue;
import io.verbsim.agent.device.driver.WorkRequests;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.device.hns.format.Doorbell;
import io.verbsim.agent.device.hns.format.ScatterList;
import io.verbsim.agent.memory.SgeList;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.RecvWr;
import java.util.List;
import java.util.function.Consumer;

/** The driver's end of a QP's own receive ring. Receives complete in order, whatever index their CQEs have. */
public final class HnsReceiveQueue {
    public final WorkQueue requests;

    private final QpProfile qp;
    private final Ring ring;
    private final HnsDriverCq cq;
    private final ScatterList list;
    private final SgeList buffers = new SgeList();
    private final Consumer<RecvWr> postOne = this::postOne;

    HnsReceiveQueue(QpProfile qp, HnsDriverCq cq, ScatterList list) {
        this.qp = qp;
        this.ring = qp.layout().recv();
        this.cq = cq;
        this.list = list;

        this.requests = new WorkQueue(ring.slots());
    }

    void post(List<RecvWr> chain) {
        int before = requests.posted();
        try {
            WorkRequests.postEach(chain, postOne);
        } finally {
            if (requests.posted() != before && !writeRecord()) {
                qp.context().ring(Doorbell.OFFSET, Doorbell.RECEIVE.of(qp.number(), requests.posted()));
            }
        }
    }

    public void startAt(int head) {
        requests.startAt(head);
        writeRecord();
    }

    /** Whether the adapter may store a message over a WQE. */
    boolean takesInline() {
        return qp.recvCopy().slots() > 0;
    }

    /**
     * Moves such a message to the buffers of its receive, by their addresses alone.
     *
     * @return how many bytes they took
     * @throws MemoryFault where a real program would crash
     */
    int scatterInline(int wqeIndex, long length) {
        list.read(qp.rings(), qp.recvCopy(), wqeIndex, buffers);
        int stored = (int) Math.min(length, ring.stride());
        ByteBuf message = list.readMessage(qp.rings(), ring, wqeIndex, stored);
        int done = 0;
        for (int entry = 0; entry < buffers.count() && done < stored; entry++) {
            int step = (int) Math.min(stored - done, buffers.length(entry));
            qp.context().buffers().write(buffers.address(entry), message, done, step);
            done += step;
        }
        return done;
    }

    private void postOne(RecvWr request) {
        if (request.getSgListCount() > ScatterList.maxSge(ring)) {
            throw WorkRequests.tooManySges(
                    ErrorNumber.ERROR_NUMBER_EINVAL,
                    qp.number(),
                    "receive",
                    request.getSgListCount(),
                    ScatterList.maxSge(ring));
        }
        if (requests.full()) {
            throw requests.receiveQueueFull(qp.number(), cq.countEntries(qp.number(), false));
        }
        list.draft(request);
        list.store(qp.rings(), ring, requests.posted());
        if (takesInline()) {
            list.store(qp.rings(), qp.recvCopy(), requests.posted());
        }
        requests.post(request.getWrId());
    }

    /** Returns false if the queue has none. */
    private boolean writeRecord() {
        long record = qp.layout().recvRecord();
        if (record != Doorbell.NO_RECORD) {
            Doorbell.RECEIVE.writeRecord(qp.rings(), record, requests.posted());
        }
        return record != Doorbell.NO_RECORD;
    }
}
