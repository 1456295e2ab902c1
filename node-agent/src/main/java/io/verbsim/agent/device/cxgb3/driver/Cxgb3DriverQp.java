package io.verbsim.agent.device.cxgb3.driver;

import io.verbsim.agent.device.cxgb3.format.Doorbell;
import io.verbsim.agent.device.cxgb3.format.QpLayout;
import io.verbsim.agent.device.cxgb3.format.QpStatus;
import io.verbsim.agent.device.driver.DriverQp;
import io.verbsim.agent.device.driver.WorkQueue;
import io.verbsim.agent.device.format.DeviceCause;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpState;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.RingRecord;
import io.verbsim.v1.SendWr;
import java.util.List;

/** The software end of a QP: its two queues on their one ring, and its place in the CQs. */
public final class Cxgb3DriverQp implements DriverQp {
    public final WorkRing ring;
    public final Cxgb3SendQueue sends;
    public final Cxgb3ReceiveQueue receives;
    final CompletionReader completions;

    private final QpProfile qp;

    /** Whether the CQs have been told to flush all that has been posted. */
    private boolean flushed;

    public Cxgb3DriverQp(QpProfile qp) {
        this.qp = qp;
        this.ring = new WorkRing(qp);
        this.sends = new Cxgb3SendQueue(qp, ring);
        this.receives = new Cxgb3ReceiveQueue(qp, ring);

        this.completions = new CompletionReader(qp, sends, receives);
        qp.cq(true).attach(this);
        qp.cq(false).attach(this);
    }

    @Override
    public WorkQueue sends() {
        return sends.requests;
    }

    @Override
    public WorkQueue receives() {
        return receives.requests;
    }

    @Override
    public List<RingRecord> dump(int limit) {
        return List.of(WqeDump.of(qp, ring, sends.requests, receives.requests, limit));
    }

    @Override
    public QpLayout layout() {
        return qp.layout();
    }

    @Override
    public void postSend(List<SendWr> requests) {
        post(() -> sends.post(requests, qp.runsRc()));
    }

    @Override
    public void postRecv(List<RecvWr> requests) {
        post(() -> receives.post(requests, qp.runsRc()));
    }

    @Override
    public void onModified(QpState from, QpAttr now) {

        if (now.getQpState() == QpState.QP_STATE_RESET) {
            startAt(0, 0, 0);
        }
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
    public void startAt(int slot, int send, int receive) {
        removeCompletions();
        ring.startAt(slot);
        sends.startAt(send);
        receives.startAt(receive);
        flushed = false;
        countOutstanding();
    }

    /** Frees what a completion holds. */
    void consume(boolean send, int passedOver) {
        if (send) {
            sends.requests.consume(passedOver);
        } else {
            receives.consume();
        }
        countOutstanding();
    }

    void flushIfDue() {
        if (qp.status().has(QpStatus.FLUSH_DUE)) {
            qp.status().set(QpStatus.FLUSH_DUE, false);
            flush();
        }
    }

    /** Has the CQs complete, after the entries that they hold now, every request that those leave over. */
    private void flush() {
        if (!flushed) {
            flushed = true;
            sends.forgetParked();
            qp.cq(false).flush(qp.number(), false, receives.requests.posted());
            qp.cq(true).flush(qp.number(), true, sends.requests.posted());
        }
    }

    private void countOutstanding() {
        qp.status().outstanding(outstandingSends() + outstandingReceives());
    }

    private void post(Runnable chain) {
        flushIfDue();
        boolean userInError = !qp.kernel() && !qp.runsRc() && qp.status().inError();
        if (userInError && !flushed) {
            flush();
            qp.context().ring(Doorbell.QP, Doorbell.of(qp.number(), Doorbell.FLUSHED));
        }
        if (userInError || qp.status().has(QpStatus.REFUSES_POSTS)) {
            throw Refused.invalid(
                            DeviceCause.CONNECTION_ENDED,
                            "the iWARP connection of QP %d has ended, and cxgb3 takes no request until the QP is reset",
                            qp.number())
                    .at(0);
        }
        flushed = false;
        try {
            chain.run();
        } finally {
            countOutstanding();
        }
    }

    private void removeCompletions() {
        qp.cq(true).removeEntriesOf(qp.number());
        qp.cq(false).removeEntriesOf(qp.number());
    }
}
