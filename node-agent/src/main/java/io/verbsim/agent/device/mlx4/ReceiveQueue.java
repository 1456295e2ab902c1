package io.verbsim.agent.device.mlx4;

import io.verbsim.agent.device.DeviceCause;
import io.verbsim.agent.device.EntryDump;
import io.verbsim.agent.device.ReceiveSlots;
import io.verbsim.agent.device.Ring;
import io.verbsim.agent.device.RingDump;
import io.verbsim.agent.device.WorkQueue;
import io.verbsim.agent.device.WorkRequests;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.RingRecord;
import java.util.List;

/** The driver's end of a QP's own receive ring. It has no owner bits: the doorbell record counts what is posted. */
final class ReceiveQueue implements ReceiveSlots {
    private final QpProfile qp;
    private final Mlx4DriverCq cq;
    private final ScatterList list;
    private final Ring ring;
    private final int maxSge;
    final WorkQueue requests;

    ReceiveQueue(QpProfile qp, Mlx4DriverCq cq, ScatterList list) {
        this.qp = qp;
        this.cq = cq;
        this.list = list;
        this.ring = qp.layout().recv();
        this.maxSge = qp.layout().maxRecvSge();
        this.requests = new WorkQueue(ring.slots());
    }

    void post(List<RecvWr> chain) {
        try {
            WorkRequests.postEach(chain, this::postOne);
        } finally {
            writeRecord();
        }
    }

    @Override
    public long peek(int wqeIndex) {
        return requests.peek(0);
    }

    @Override
    public void consume(int wqeIndex) {
        requests.consume(0);
    }

    RingRecord dump(int limit) {
        return RingDump.of(
                "RQ",
                ring,
                requests,
                limit,
                count -> WqeDump.receive(new EntryDump(qp.rings(), ring, count), 0, maxSge));
    }

    void reset() {
        requests.reset();
        writeRecord();
    }

    private void postOne(RecvWr request) {
        if (ring.slots() == 0) {
            throw Refused.invalid(DeviceCause.NO_RECEIVE_QUEUE, "QP %d takes its receives from an SRQ", qp.number());
        }
        if (requests.full()) {
            throw requests.receiveQueueFull(qp.number(), cq.countEntries(qp.number(), false));
        }
        if (request.getSgListCount() > maxSge) {
            throw qp.flavour().tooManySges(qp.number(), "receive", request.getSgListCount(), maxSge);
        }
        list.write(qp.rings(), ring.addressOf(requests.posted()), maxSge, request);
        requests.post(request.getWrId());
    }

    private void writeRecord() {
        ReceiveRecord.write(qp.rings(), qp.layout().recvRecord(), requests.posted());
    }
}
