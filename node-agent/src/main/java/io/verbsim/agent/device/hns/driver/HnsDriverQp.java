package io.verbsim.agent.device.hns.driver;

import io.verbsim.agent.device.driver.Driver;
import io.verbsim.agent.device.driver.DriverQp;
import io.verbsim.agent.device.driver.WorkQueue;
import io.verbsim.agent.device.driver.WqeSlots;
import io.verbsim.agent.device.hns.format.QpLayout;
import io.verbsim.agent.device.hns.format.ScatterList;
import io.verbsim.agent.device.hns.format.WqeCopy;
import io.verbsim.agent.device.hns.format.WqeDump;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpState;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.RingRecord;
import io.verbsim.v1.SendWr;
import java.util.List;

/** The software end of a QP: its two queues, and their place in the CQs. */
public final class HnsDriverQp implements DriverQp {
    final QpProfile profile;
    public final HnsSendQueue sends;
    public final HnsReceiveQueue ownReceives;

    private final HnsDriverCq sendCq;
    private final HnsDriverCq recvCq;
    private boolean inError;

    public HnsDriverQp(QpProfile profile, Driver.Attached attached, WqeCopy draft, ScatterList list) {
        this.profile = profile;
        this.sendCq = (HnsDriverCq) attached.sendCq();
        this.recvCq = (HnsDriverCq) attached.recvCq();
        this.sends = new HnsSendQueue(profile, sendCq, draft);
        this.ownReceives = new HnsReceiveQueue(profile, recvCq, list);
        WqeSlots receives = attached.srq() != null ? attached.srq() : ownReceives.requests.inOrder();
        sendCq.attach(profile.number(), this, sends, receives);
        recvCq.attach(profile.number(), this, sends, receives);
    }

    @Override
    public QpLayout layout() {
        return profile.layout();
    }

    @Override
    public WorkQueue sends() {
        return sends.requests;
    }

    @Override
    public WorkQueue receives() {
        return ownReceives.requests;
    }

    @Override
    public List<RingRecord> dump(int limit) {
        QpLayout layout = profile.layout();
        RingRecord sq = sends().dump("SQ", layout.send(), limit, count -> WqeDump.of(profile.rings(), layout, count));
        return layout.recv().slots() == 0
                ? List.of(sq)
                : List.of(sq, receives().dump("RQ", layout.recv(), limit, count -> ReceiveDump.of(profile, count)));
    }

    @Override
    public void postSend(List<SendWr> requests) {
        try {
            sends.post(requests);
        } finally {
            flushIfInError();
        }
    }

    @Override
    public void postRecv(List<RecvWr> requests) {
        try {
            ownReceives.post(requests);
        } finally {
            flushIfInError();
        }
    }

    @Override
    public void onModified(QpState from, QpAttr now) {
        inError = now.getQpState() == QpState.QP_STATE_ERR;
        sends.writer.onModified(now);
        if (now.getQpState() == QpState.QP_STATE_RESET) {
            recvCq.removeEntriesOf(profile.number());
            sendCq.removeEntriesOf(profile.number());
            sends.startAt(0, 0);
            ownReceives.startAt(0);
        }
    }

    @Override
    public void destroy() {
        recvCq.detach(profile.number());
        sendCq.detach(profile.number());
        sends.destroy();
        profile.rings().free(profile.layout().send().address());
    }

    /** The adapter flushes only what was posted before the last move to ERR. */
    private void flushIfInError() {
        if (inError) {
            profile.context().moveToError(profile.number());
        }
    }
}
