package io.verbsim.agent.device.mlx4.driver;

import io.verbsim.agent.device.driver.Driver;
import io.verbsim.agent.device.driver.DriverQp;
import io.verbsim.agent.device.driver.WorkQueue;
import io.verbsim.agent.device.driver.WorkRequests;
import io.verbsim.agent.device.driver.WqeSlots;
import io.verbsim.agent.device.dump.EntryDump;
import io.verbsim.agent.device.format.DeviceCause;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.device.mlx4.format.QpLayout;
import io.verbsim.agent.device.mlx4.format.ReceiveRecord;
import io.verbsim.agent.device.mlx4.format.ScatterList;
import io.verbsim.agent.device.mlx4.format.WqeDump;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpState;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.RingRecord;
import io.verbsim.v1.SendWr;
import java.util.List;
import java.util.function.IntFunction;

/** The software end of a QP. Its receive ring has no owner bits: the doorbell record counts what is posted. */
public final class Mlx4DriverQp implements DriverQp {
    private final QpProfile profile;
    private final QpLayout layout;
    private final Mlx4DriverCq sendCq;
    private final Mlx4DriverCq recvCq;
    private final Mlx4SendQueue sendQueue;
    private final WorkQueue receives;
    private final ScatterList list;

    public Mlx4DriverQp(QpProfile profile, Driver.Attached attached, WqeDraft draft, ScatterList list) {
        this.profile = profile;
        this.layout = profile.layout();
        this.sendCq = (Mlx4DriverCq) attached.sendCq();
        this.recvCq = (Mlx4DriverCq) attached.recvCq();
        this.sendQueue = new Mlx4SendQueue(profile, sendCq, draft);
        this.receives = new WorkQueue(layout.recv().slots());
        this.list = list;
        WqeSlots receiveSlots = attached.srq() != null ? attached.srq() : receives.inOrder();
        sendCq.attach(profile.number(), profile, sendQueue, receiveSlots);
        recvCq.attach(profile.number(), profile, sendQueue, receiveSlots);
    }

    @Override
    public QpLayout layout() {
        return layout;
    }

    @Override
    public WorkQueue sends() {
        return sendQueue.requests;
    }

    @Override
    public WorkQueue receives() {
        return receives;
    }

    @Override
    public List<RingRecord> dump(int limit) {
        Ring ring = layout.recv();
        IntFunction<EntryDump> receiveAt =
                count -> WqeDump.receive(new EntryDump(profile.rings(), ring, count), 0, layout.maxRecvSge());
        return ring.slots() == 0
                ? List.of(sendQueue.dump(limit))
                : List.of(sendQueue.dump(limit), receives.dump("RQ", ring, limit, receiveAt));
    }

    @Override
    public void postSend(List<SendWr> requests) {
        sendQueue.post(requests);
    }

    @Override
    public void postRecv(List<RecvWr> requests) {
        try {
            WorkRequests.postEach(requests, this::postOne);
        } finally {
            ReceiveRecord.write(profile.rings(), layout.recvRecord(), receives.posted());
        }
    }

    /** The rings are made ready here rather than on the way to INIT, so that they are sound in every state. */
    @Override
    public void onModified(QpState from, QpAttr now) {
        sendQueue.onModified(from, now);
        if (now.getQpState() == QpState.QP_STATE_RESET) {
            recvCq.removeEntriesOf(profile.number());
            sendCq.removeEntriesOf(profile.number());
            sendQueue.reset();
            receives.startAt(0);
            ReceiveRecord.write(profile.rings(), layout.recvRecord(), 0);
        }
    }

    @Override
    public void destroy() {
        recvCq.detach(profile.number());
        sendCq.detach(profile.number());
        sendQueue.destroy();
        profile.rings().free(layout.address());
    }

    private void postOne(RecvWr request) {
        if (layout.recv().slots() == 0) {
            throw Refused.invalid(
                    DeviceCause.NO_RECEIVE_QUEUE, "QP %d takes its receives from an SRQ", profile.number());
        }
        if (receives.full()) {
            throw receives.receiveQueueFull(profile.number(), recvCq.countEntries(profile.number(), false));
        }
        if (request.getSgListCount() > layout.maxRecvSge()) {
            throw profile.tooManySges("receive", request.getSgListCount(), layout.maxRecvSge());
        }
        list.write(profile.rings(), layout.recv().addressOf(receives.posted()), layout.maxRecvSge(), request);
        receives.post(request.getWrId());
    }
}
