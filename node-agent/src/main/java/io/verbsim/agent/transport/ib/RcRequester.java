package io.verbsim.agent.transport.ib;

import com.google.errorprone.annotations.FormatMethod;
import io.verbsim.agent.transport.Pacer;
import io.verbsim.agent.transport.Port;
import io.verbsim.agent.transport.Stat;
import io.verbsim.agent.transport.Stats;
import io.verbsim.agent.transport.TransportCause;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Words;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.runtime.time.Timer;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.QpState;
import io.verbsim.v1.WcStatus;
import io.verbsim.wire.Aeth;
import io.verbsim.wire.Frame;
import io.verbsim.wire.Opcode.Operation;
import io.verbsim.wire.Psn;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The RC requester: it sends in order within a window, completes in order, and goes back to the oldest unacknowledged
 * PSN after a loss. PSNs here count on without wrapping, and unackedPsn <= sendPsn <= sentPsn <= nextPsn.
 */
final class RcRequester implements Requester {
    private static final int RNR_RETRY_FOR_EVER = 7;

    /** The code of an ACK timeout of 268 ms. */
    private static final int BRIEF_TIMEOUT = 16;

    private static final long LONG_SILENCE_NS = TimeUnit.SECONDS.toNanos(1);

    private enum State {
        SENDING,
        /** It has gone back after a loss. Until a PSN is acknowledged, further signs of that loss cost no retry. */
        RECOVERING,
        /** It has gone back after an RNR NAK, and sends nothing until the NAK's delay has passed. */
        RNR_WAIT
    }

    private final Qp qp;
    private final IbSendEngine sends;
    private final Pacer pacer;
    private final Stats stats;
    private final RequestRing requests;
    private final SendWindow window;
    private final AckTimer ackTimer;
    private final Timer rnrTimer;

    private State state = State.SENDING;
    private long unackedPsn;
    private long sendPsn;

    /** One past the highest PSN that was ever sent. */
    private long sentPsn;

    /** Where the next request will start. */
    private long nextPsn;

    /** One past the latest PSN that has asked for an acknowledge. */
    private long askedPsn;

    private long nextByte;
    private long sendByte;

    /** The index in {@link #requests} of the one that sendPsn belongs to. */
    private int sendIndex;

    private int readsOutstanding;
    private int retries;
    private long rnrRetries;

    /** @param ackTimers makes the ACK timer, given what to run when it expires */
    RcRequester(
            Qp qp,
            IbSendEngine sends,
            Scheduler clock,
            Pacer pacer,
            Stats stats,
            RequestRing requests,
            SendWindow window,
            Function<Runnable, AckTimer> ackTimers) {
        this.qp = qp;
        this.sends = sends;
        this.pacer = pacer;
        this.stats = stats;
        this.requests = requests;
        this.window = window;
        this.ackTimer = ackTimers.apply(this::onAckTimeout);
        this.rnrTimer = new Timer(clock, this::onRnrTimeout);
    }

    @Override
    public boolean takeTurn() {
        boolean last = false;
        for (int step = 1; !last; step++) {
            last = step == Port.PACKETS_PER_TURN || pacer.turnIsOver();
            Request request = state == State.RNR_WAIT || !window.open() ? null : current();
            if (request == null) {
                return false;
            }
            if (request.failure == null && sendPsn < request.endPsn) {
                if (qp.isThrottled()) {
                    return false;
                }
                transmit(request, qp.takesTurnsByPacket() ? sendPsn + 1 - askedPsn >= Port.PACKETS_PER_TURN : last);
                last |= qp.takesTurnsByPacket() && pacer.turnIsOver();
            }
            if (request.failure != null) {
                retire();
                return false;
            }
            if (sendPsn >= request.endPsn) {
                sendIndex++;
                retire();
            }
        }
        return true;
    }

    void onResponse(Frame frame) {
        long psn = Psn.unwrap(frame.bth().psn(), unackedPsn);
        if (psn < unackedPsn || psn >= sentPsn) {
            stats.discard(TransportCause.STALE_PACKET);
            return;
        }
        boolean acknowledge = frame.opcode().operation() == Operation.ACKNOWLEDGE;
        boolean ack = acknowledge && frame.aeth().isAck();
        boolean wasRecovering = state != State.SENDING;
        // Any response acknowledges all before it, except reads and atomics, whose data must then have been lost.
        if (!acknowledgeUpTo(ack ? psn + 1 : psn)) {
            // A duplicate is acknowledged with the responder's latest PSN, which is no sign of a new loss.
            if (ack && wasRecovering && state == State.SENDING) {
                state = State.RECOVERING;
            }
            onLoss(Stat.IMPLIED_NAK_SEQ_ERR, "a response to it was lost");
        } else if (!acknowledge) {
            onData(frame, psn);
        } else if (!ack) {
            onNak(frame.aeth(), psn);
        }
        qp.wake();
    }

    @Override
    public boolean drained() {
        return requests.size() == 0 || !requests.get(0).started;
    }

    @Override
    public void flush() {
        while (requests.size() > 0) {
            sends.flush(requests.remove().wqe);
        }
        restart(nextPsn());
    }

    @Override
    public void restart(int psn) {
        requests.clear();
        ackTimer.close();
        rnrTimer.close();
        window.update(0);
        unackedPsn = sendPsn = sentPsn = nextPsn = askedPsn = psn;
        nextByte = sendByte = 0;
        sendIndex = readsOutstanding = retries = 0;
        rnrRetries = 0;
        state = State.SENDING;
    }

    @Override
    public int nextPsn() {
        return Psn.wrap(nextPsn);
    }

    /** How long the ACK timer has been waiting for the simulator's queues. */
    long unansweredNs() {
        return ackTimer.waitedNs();
    }

    /** Why the oldest request is not getting through, if it is being retried or may wait for ever. */
    IncidentRecord.@Nullable Builder stall() {
        if (unackedPsn == sentPsn
                || (rnrRetries == 0
                        && retries == 0
                        && qp.context().timeout() != 0
                        && ackTimer.silentNs() < LONG_SILENCE_NS)) {
            return null;
        }
        Reason reason = rnrRetries > 0
                ? Reason.of(
                        TransportCause.WAITING_FOR_RECEIVE,
                        "%s has answered %d tries with an RNR NAK%s",
                        qp.context().peer(),
                        rnrRetries,
                        qp.context().rnrRetry() == RNR_RETRY_FOR_EVER ? ", and rnr_retry 7 retries for ever" : "")
                : Reason.of(
                        TransportCause.WAITING_FOR_ACK,
                        "%s has not acknowledged PSN %d in %d tries%s",
                        qp.context().peer(),
                        Psn.wrap(unackedPsn),
                        retries + 1,
                        qp.context().timeout() == 0 ? ", and timeout 0 waits for ever" : "");
        return reason.toIncident(IncidentKind.INCIDENT_KIND_STALL)
                .setSince(Journal.timestamp(requests.get(0).wqe.postedNs))
                .setPsn(Psn.wrap(unackedPsn))
                .setOperation(Words.name(requests.get(0).wqe.opcode));
    }

    /** The request to work on, fetched and started if need be, or null if there is none or it must wait. */
    private @Nullable Request current() {
        boolean mayStart = qp.state() == QpState.QP_STATE_RTS;
        if (sendIndex == requests.size()) {
            if (!mayStart || !requests.mayGrow() || !sends.fetch(requests.spare())) {
                return null;
            }
            requests.add();
        }
        Request request = requests.get(sendIndex);
        if (request.started || request.failure != null) {
            return request;
        }
        // Hardware keeps the depth as a power of two, so zero means one.
        int depth = Math.max(1, qp.context().maxRdAtomic());
        if (!mayStart
                || (request.wqe.fence && readsOutstanding > 0)
                || (request.wqe.strongOrder && sendIndex > 0)
                || (request.awaitsData && readsOutstanding >= depth)
                || !sends.owner().mayStart()) {
            return null;
        }
        sends.start(request, nextPsn);
        request.firstByte = nextByte;
        nextPsn = request.endPsn;
        nextByte = SendWindow.position(request, nextPsn, qp.context().mtu());
        readsOutstanding += request.awaitsData ? 1 : 0;
        return request;
    }

    private void transmit(Request request, boolean wantsAck) {
        long psn = sendPsn;
        if (psn < sentPsn) {
            stats.count(Stat.RC_RETRANSMITS);
        }
        // A read takes one packet to ask, and a PSN for each packet of its answer.
        sendPsn = request.awaitsData ? request.endPsn : psn + 1;
        sendByte = SendWindow.position(request, sendPsn, qp.context().mtu());
        updateWindow();
        boolean asks = sendPsn == request.endPsn || wantsAck || !window.open();
        askedPsn = asks ? sendPsn : askedPsn;
        if (psn < sentPsn
                || psn != request.firstPsn
                || !canAffordLoss()
                || !sends.owner().losesPacket()) {
            sends.transmit(request, psn, asks);
        }
        sentPsn = Math.max(sentPsn, sendPsn);
        if (!ackTimer.running()) {
            startAckTimer();
        }
    }

    /** Whether a loss would leave retries to spare, and be made up for soon. */
    private boolean canAffordLoss() {
        int timeout = qp.context().timeout();
        return retries == 0 && qp.context().retryCount() > 1 && timeout != 0 && timeout <= BRIEF_TIMEOUT;
    }

    /** Returns false if a read or an atomic that still awaits its data stands before that PSN. */
    private boolean acknowledgeUpTo(long psn) {
        long before = unackedPsn;
        while (unackedPsn < psn && requests.size() > 0 && !requests.get(0).awaitsData) {
            retireUpTo(Math.min(psn, requests.get(0).endPsn));
        }
        if (unackedPsn != before) {
            onProgress();
        }
        return unackedPsn >= psn && qp.state() != QpState.QP_STATE_ERR;
    }

    private void retireUpTo(long psn) {
        unackedPsn = psn;
        retire();
    }

    private void onProgress() {
        retries = 0;
        rnrRetries = 0;
        rnrTimer.stop();
        state = State.SENDING;
        if (sendPsn <= unackedPsn) {
            goBack();
        } else {
            updateWindow();
            startAckTimer();
        }
    }

    /** Completes the oldest requests that are done or have failed. */
    private void retire() {
        while (requests.size() > 0) {
            Request oldest = requests.get(0);
            if (oldest.failure == null && (!oldest.started || oldest.endPsn > unackedPsn)) {
                return;
            }
            requests.remove();
            sendIndex = Math.max(0, sendIndex - 1);
            readsOutstanding -= oldest.awaitsData ? 1 : 0;
            sends.complete(oldest);
        }
    }

    private void onData(Frame frame, long psn) {
        Request request = requests.get(0);
        sends.place(request, psn, frame);
        if (request.failure == null) {
            retireUpTo(psn + 1);
            onProgress();
        } else {
            retire();
        }
    }

    private void onNak(Aeth aeth, long psn) {
        if (aeth.isRnrNak()) {
            onRnrNak(aeth.rnrDelayNs());
            return;
        }
        switch (aeth.syndrome()) {
            case Aeth.NAK_SEQUENCE -> onLoss(Stat.PACKET_SEQ_ERR, "the responder reported it missing");
            case Aeth.NAK_INVALID_REQUEST -> onFatalNak(WcStatus.WC_STATUS_REM_INV_REQ_ERR, psn, "an invalid request");
            case Aeth.NAK_ACCESS -> onFatalNak(WcStatus.WC_STATUS_REM_ACCESS_ERR, psn, "a remote access error");
            case Aeth.NAK_OPERATIONAL -> onFatalNak(WcStatus.WC_STATUS_REM_OP_ERR, psn, "a remote operational error");
            default -> stats.discard(TransportCause.BAD_RESPONSE);
        }
    }

    private void onFatalNak(WcStatus status, long psn, String what) {
        fail(
                status,
                TransportCause.REMOTE_NAK,
                "%s answered PSN %d with a NAK for %s",
                qp.context().peer(),
                Psn.wrap(psn),
                what);
    }

    private void onRnrNak(long delayNs) {
        int allowed = qp.context().rnrRetry();
        if (state == State.RNR_WAIT) {
            stats.discard(TransportCause.STALE_PACKET);
            return;
        }
        stats.count(Stat.RNR_NAK_RETRY_ERR);
        if (rnrRetries++ >= allowed && allowed != RNR_RETRY_FOR_EVER) {
            fail(
                    WcStatus.WC_STATUS_RNR_RETRY_EXC_ERR,
                    TransportCause.RNR_RETRIES_EXHAUSTED,
                    "%s had no receive posted on any of %d tries, %s apart",
                    qp.context().peer(),
                    allowed + 1,
                    Words.duration(delayNs));
        } else {
            goBack();
            retries = 0;
            state = State.RNR_WAIT;
            rnrTimer.start(delayNs);
        }
    }

    private void onRnrTimeout() {
        state = State.RECOVERING;
        qp.wake();
    }

    private void onLoss(Stat kind, String sign) {
        if (state != State.SENDING || requests.size() == 0) {
            stats.discard(TransportCause.OUT_OF_SEQUENCE);
        } else {
            stats.count(kind);
            retry(sign);
        }
    }

    private void onAckTimeout() {
        stats.count(Stat.LOCAL_ACK_TIMEOUT_ERR);
        retry(ackTimer.describeExpiry(retries + 1));
        qp.wake();
    }

    private void retry(String sign) {
        int allowed = qp.context().retryCount();
        if (retries++ >= allowed) {
            fail(
                    WcStatus.WC_STATUS_RETRY_EXC_ERR,
                    TransportCause.RETRIES_EXHAUSTED,
                    "%s did not acknowledge PSN %d in %d tries; the last time %s",
                    qp.context().peer(),
                    Psn.wrap(unackedPsn),
                    allowed + 1,
                    sign);
        } else {
            goBack();
            state = State.RECOVERING;
        }
    }

    /** Makes the oldest unacknowledged packet the next one to be sent. The timer starts again when it leaves. */
    private void goBack() {
        sendPsn = askedPsn = unackedPsn;
        sendIndex = 0;
        window.update(0);
        ackTimer.stop();
    }

    @FormatMethod
    private void fail(WcStatus status, TransportCause cause, String format, Object... values) {
        requests.get(0).fail(status, Reason.of(cause, format, values), unackedPsn);
        retire();
    }

    private void updateWindow() {
        window.update(sendByte
                - SendWindow.position(requests.get(0), unackedPsn, qp.context().mtu()));
    }

    /** A QP may be paused or throttled after a packet that asked for no acknowledge, and none is then late. */
    private void startAckTimer() {
        if (qp.context().timeout() != 0 && askedPsn > unackedPsn) {
            ackTimer.start(qp.context().timeout());
        } else {
            ackTimer.stop();
        }
    }
}
