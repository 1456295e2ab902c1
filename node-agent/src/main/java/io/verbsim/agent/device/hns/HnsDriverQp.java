package io.verbsim.agent.device.hns;

import io.verbsim.agent.device.DriverQp;
import io.verbsim.agent.device.QpSpec;
import io.verbsim.agent.device.ReceiveSlots;
import io.verbsim.agent.device.RingDump;
import io.verbsim.agent.device.WorkQueue;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.QpState;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.RingRecord;
import io.verbsim.v1.SendWr;
import java.util.List;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The software end of a QP: its two queues, and their place in the CQs. */
final class HnsDriverQp implements DriverQp {
    final QpProfile profile;
    final SendQueue sends;
    final ReceiveQueue ownReceives;

    private final HnsDriverCq sendCq;
    private final HnsDriverCq recvCq;
    private final @Nullable HnsDriverSrq srq;
    private final ReceiveSlots receives;
    private boolean inError;

    HnsDriverQp(QpProfile profile, QpSpec spec, WqeCopy draft, ScatterList list, LongConsumer doorbell) {
        this.profile = profile;
        this.sendCq = (HnsDriverCq) spec.sendCq();
        this.recvCq = (HnsDriverCq) spec.recvCq();
        this.srq = (HnsDriverSrq) spec.srq();
        this.sends = new SendQueue(profile, sendCq, draft, doorbell);
        this.ownReceives = new ReceiveQueue(profile, recvCq, list, doorbell);
        this.receives = srq != null ? srq : ownReceives;
        sendCq.attach(this);
        recvCq.attach(this);
    }

    @Override
    public QpCap granted() {
        return profile.geometry().granted();
    }

    @Override
    public WorkQueue outstandingSends() {
        return sends.requests;
    }

    @Override
    public WorkQueue outstandingReceives() {
        return ownReceives.requests;
    }

    @Override
    public List<RingRecord> dump(int limit) {
        QpLayout layout = profile.layout();
        RingRecord sendRing = RingDump.of(
                "SQ", layout.send(), sends.requests, limit, count -> WqeDump.of(profile.rings(), layout, count));
        if (srq != null) {
            return List.of(sendRing);
        }
        return List.of(
                sendRing,
                RingDump.of("RQ", layout.recv(), ownReceives.requests, limit, count -> ReceiveDump.of(profile, count)));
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
            removeCompletions();
            sends.startAt(0, 0);
            ownReceives.startAt(0);
        }
    }

    @Override
    public void destroy() {
        removeCompletions();
        sendCq.detach(this);
        recvCq.detach(this);
        sends.destroy();
        profile.rings().free(profile.layout().send().address());
    }

    /** The wr_id that the next CQE of this QP stands for. */
    long peek(CqEntry entry) {
        return entry.isSend() ? sends.peek(entry.wqeIndex()) : receives.peek(entry.wqeIndex());
    }

    /** Frees what the oldest CQE of this QP holds. */
    void consume(CqEntry entry) {
        if (entry.isSend()) {
            sends.consume(entry.wqeIndex());
        } else {
            receives.consume(entry.wqeIndex());
        }
    }

    /** Whether a CQE is this QP's. If so it is about to be removed unpolled, so an SRQ gets its slot back. */
    boolean discard(CqEntry entry) {
        boolean own = entry.qpNumber() == profile.number();
        if (own && srq != null && !entry.isSend()) {
            srq.consume(entry.wqeIndex());
        }
        return own;
    }

    /** The adapter flushes only what was posted before the last move to ERR. */
    private void flushIfInError() {
        if (inError) {
            profile.context().moveToError(profile.number());
        }
    }

    private void removeCompletions() {
        Stream.of(recvCq, sendCq).distinct().forEach(cq -> cq.removeEntriesOf(this));
    }
}
