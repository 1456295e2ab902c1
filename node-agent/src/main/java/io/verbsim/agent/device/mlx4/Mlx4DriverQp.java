package io.verbsim.agent.device.mlx4;

import io.verbsim.agent.device.DriverQp;
import io.verbsim.agent.device.QpSpec;
import io.verbsim.agent.device.ReceiveSlots;
import io.verbsim.agent.device.WorkQueue;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.QpState;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.RingRecord;
import io.verbsim.v1.SendWr;
import java.util.List;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** The software end of a QP: its two queues, and their place in the CQs. */
final class Mlx4DriverQp implements DriverQp {
    private final QpProfile profile;
    private final Mlx4DriverCq sendCq;
    private final Mlx4DriverCq recvCq;
    private final SendQueue sendQueue;
    private final ReceiveQueue receiveQueue;
    private final @Nullable Mlx4DriverSrq srq;

    Mlx4DriverQp(QpProfile profile, QpSpec spec, WqeDraft draft, ScatterList list, IntConsumer sendDoorbell) {
        this.profile = profile;
        this.sendCq = (Mlx4DriverCq) spec.sendCq();
        this.recvCq = (Mlx4DriverCq) spec.recvCq();
        this.srq = (Mlx4DriverSrq) spec.srq();
        this.sendQueue = new SendQueue(profile, sendCq, draft, sendDoorbell);
        this.receiveQueue = new ReceiveQueue(profile, recvCq, list);
        sendCq.attach(this);
        recvCq.attach(this);
    }

    @Override
    public WorkQueue outstandingSends() {
        return sendQueue.requests;
    }

    @Override
    public WorkQueue outstandingReceives() {
        return receiveQueue.requests;
    }

    @Override
    public List<RingRecord> dump(int limit) {
        return srq != null ? List.of(sendQueue.dump(limit)) : List.of(sendQueue.dump(limit), receiveQueue.dump(limit));
    }

    @Override
    public QpCap granted() {
        return profile.sq().granted(profile.layout());
    }

    @Override
    public void postSend(List<SendWr> requests) {
        sendQueue.post(requests);
    }

    @Override
    public void postRecv(List<RecvWr> requests) {
        receiveQueue.post(requests);
    }

    /** The rings are made ready here rather than on the way to INIT, so that they are sound in every state. */
    @Override
    public void onModified(QpState from, QpAttr now) {
        sendQueue.onModified(from, now);
        if (now.getQpState() == QpState.QP_STATE_RESET) {
            removeCompletions();
            sendQueue.reset();
            receiveQueue.reset();
        }
    }

    @Override
    public void destroy() {
        removeCompletions();
        sendCq.detach(this);
        recvCq.detach(this);
        sendQueue.destroy();
        profile.rings().free(profile.layout().address());
    }

    QpProfile profile() {
        return profile;
    }

    /** The wr_id that the next CQE of this QP stands for. */
    long peek(CqEntry entry) {
        return entry.isSend() ? sendQueue.peek(entry.wqeIndex()) : receives().peek(entry.wqeIndex());
    }

    /** Frees what the oldest CQE of this QP holds. */
    void consume(CqEntry entry) {
        if (entry.isSend()) {
            sendQueue.consume(entry.wqeIndex());
        } else {
            receives().consume(entry.wqeIndex());
        }
    }

    /** A CQE is being removed unpolled. The QP's own queues are about to start afresh, but an SRQ lives on. */
    void discard(CqEntry entry) {
        if (srq != null && !entry.isSend()) {
            srq.consume(entry.wqeIndex());
        }
    }

    private ReceiveSlots receives() {
        return srq != null ? srq : receiveQueue;
    }

    private void removeCompletions() {
        recvCq.removeEntriesOf(this);
        if (!sendCq.equals(recvCq)) {
            sendCq.removeEntriesOf(this);
        }
    }
}
