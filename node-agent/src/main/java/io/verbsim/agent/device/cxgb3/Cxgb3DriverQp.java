package io.verbsim.agent.device.cxgb3;

import io.verbsim.agent.device.DeviceCause;
import io.verbsim.agent.device.DriverQp;
import io.verbsim.agent.device.WorkQueue;
import io.verbsim.agent.device.adapter.IwarpQp;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.QpState;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.RingRecord;
import io.verbsim.v1.SendWr;
import java.util.List;

/** The software end of a QP: its two queues on their one ring, its states, and its place in the CQs. */
final class Cxgb3DriverQp implements DriverQp {
    final WorkRing ring;
    final SendQueue sends;
    final ReceiveQueue receives;
    final QpStates states;
    final CompletionReader completions;

    private final QpProfile qp;

    /** Whether the CQs have been told to flush all that has been posted. */
    private boolean flushed;

    Cxgb3DriverQp(QpProfile qp) {
        this.qp = qp;
        this.ring = new WorkRing(qp);
        this.sends = new SendQueue(qp, ring);
        this.receives = new ReceiveQueue(qp, ring);
        this.states = new QpStates(qp, this);
        this.completions = new CompletionReader(qp, ring, sends, receives, states);
        qp.cq(true).attach(this);
        qp.cq(false).attach(this);
    }

    @Override
    public WorkQueue outstandingSends() {
        return sends.requests;
    }

    @Override
    public WorkQueue outstandingReceives() {
        return receives.requests;
    }

    @Override
    public List<RingRecord> dump(int limit) {
        return List.of(WqeDump.of(qp, ring, sends.requests, receives.requests, limit));
    }

    @Override
    public QpCap granted() {
        return QpCap.newBuilder()
                .setMaxSendWr(qp.layout().maxSends())
                .setMaxRecvWr(qp.layout().maxReceives())
                .setMaxSendSge(Cxgb3Limits.MAX_SGE)
                .setMaxRecvSge(Cxgb3Limits.MAX_SGE)
                .setMaxInlineData(Cxgb3Limits.MAX_INLINE)
                .build();
    }

    @Override
    public void postSend(List<SendWr> requests) {
        beforePost();
        sends.post(requests, states.runsRc());
    }

    @Override
    public void postRecv(List<RecvWr> requests) {
        beforePost();
        receives.post(requests, states.runsRc());
    }

    @Override
    public void onModified(QpState from, QpAttr now) {
        states.onModified(now.getQpState());
        if (now.getQpState() == QpState.QP_STATE_RESET) {
            startAt(0, 0, 0);
        }
    }

    @Override
    public IwarpQp iwarp() {
        return states;
    }

    @Override
    public void destroy() {
        removeCompletions();
        receives.startAt(0);
        qp.cq(true).detach(this);
        qp.cq(false).detach(this);
        qp.rings().free(qp.layout().ring().address());
    }

    int number() {
        return qp.number();
    }

    /** Forgets all work, and gives the next slot, send and receive these counts. */
    void startAt(int slot, int send, int receive) {
        removeCompletions();
        ring.startAt(slot);
        sends.startAt(send);
        receives.startAt(receive);
        flushed = false;
    }

    boolean isDrained() {
        return sends.requests.outstanding() == 0 && receives.requests.outstanding() == 0;
    }

    /** The kernel flushes its own QPs at once. For a user QP it only sets the flags that the next poll or post finds. */
    void onConnectionGone() {
        if (qp.kernel()) {
            flush();
        } else {
            ring.inError(true);
            qp.cq(true).flagError();
            qp.cq(false).flagError();
        }
    }

    /** Has the CQs complete, after the entries that they hold now, every request that those leave over. */
    void flush() {
        if (!flushed) {
            flushed = true;
            sends.forgetParked();
            qp.cq(false).flush(qp.number(), false, receives.requests.posted());
            qp.cq(true).flush(qp.number(), true, sends.requests.posted());
        }
    }

    private void beforePost() {
        boolean userInError = !qp.kernel() && !states.runsRc() && ring.inError();
        if (userInError && !flushed) {
            flush();
            states.announceFlush();
        }
        if (userInError || !states.takesPosts()) {
            throw Refused.invalid(
                            DeviceCause.CONNECTION_ENDED,
                            "the iWARP connection of QP %d has ended, and cxgb3 takes no request until the QP is reset",
                            qp.number())
                    .at(0);
        }
        flushed = false;
    }

    private void removeCompletions() {
        qp.cq(true).removeEntriesOf(qp.number());
        qp.cq(false).removeEntriesOf(qp.number());
    }
}
