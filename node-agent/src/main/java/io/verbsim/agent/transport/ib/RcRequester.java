package io.verbsim.agent.transport.ib;

import io.verbsim.agent.transport.Port;
import io.verbsim.agent.transport.Stat;
import io.verbsim.agent.transport.TransportCause;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Words;
import io.verbsim.runtime.time.Timer;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.QpState;
import io.verbsim.v1.WcStatus;
import io.verbsim.wire.Aeth;
import io.verbsim.wire.Frame;
import io.verbsim.wire.Opcode.Operation;
import io.verbsim.wire.Psn;
import org.jspecify.annotations.Nullable;

/**
 * The RC requester: it sends in order within a window, completes in order, and goes back to the oldest unacknowledged
 * PSN after a loss. PSNs here count on without wrapping, and unackedPsn <= sendPsn <= sentPsn <= nextPsn.
 */
final class RcRequester implements Requester {
    private static final int RNR_RETRY_FOR_EVER = 7;

    private final IbQp qp;
    private final IbPort port;
    private final SendQueue sends;
    private final RequestRing requests = new RequestRing();
    private final SendWindow window;
    private final AckTimer ackTimer;
    private final Timer rnrTimer;

    private long unackedPsn;
    private long sendPsn;

    /** One past the highest PSN that was ever sent. */
    private long sentPsn;

    /** Where the next request will start. */
    private long nextPsn;

    private long nextByte;
    private long sendByte;

    /** The position of the request that sendPsn belongs to. */
    private int cursor;

    private int readsOutstanding;
    private int retries;
    private long rnrRetries;

    /** It has gone back, and further signs of the same loss are not a new one. */
    private boolean recovering;

    RcRequester(IbQp qp, IbPort port, SendQueue sends) {
        this.qp = qp;
        this.port = port;
        this.sends = sends;
        this.window = new SendWindow(port);
        this.ackTimer = new AckTimer(port, this::onAckTimeout);
        this.rnrTimer = new Timer(port.setup().scheduler(), qp::wake);
    }

    @Override
    public boolean takeTurn() {
        boolean last = false;
        for (int step = 1; !last; step++) {
            last = step == Port.PACKETS_PER_TURN || port.physical().turnIsOver();
            Request request = rnrTimer.running() || !window.open() ? null : current();
            if (request == null) {
                return false;
            }
            if (request.failure == null && sendPsn < request.endPsn) {
                transmit(request, last);
            }
            if (request.failure != null) {
                retire();
                return false;
            }
            if (sendPsn >= request.endPsn) {
                cursor++;
                retire();
            }
        }
        return true;
    }

    void onResponse(Frame frame) {
        long psn = Psn.unwrap(frame.bth().psn(), unackedPsn);
        if (psn < unackedPsn || psn >= sentPsn) {
            port.discard(TransportCause.STALE_PACKET);
            return;
        }
        boolean acknowledge = frame.opcode().operation() == Operation.ACKNOWLEDGE;
        boolean ack = acknowledge && frame.aeth().isAck();
        boolean wasRecovering = recovering;
        // Any response acknowledges all before it, except reads and atomics, whose data must then have been lost.
        if (!acknowledgeUpTo(ack ? psn + 1 : psn)) {
            // A duplicate is acknowledged with the responder's latest PSN, which is no sign of a new loss.
            recovering |= ack && wasRecovering;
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
        unackedPsn = sendPsn = sentPsn = nextPsn = psn;
        nextByte = sendByte = 0;
        cursor = readsOutstanding = retries = 0;
        rnrRetries = 0;
        recovering = false;
    }

    @Override
    public int nextPsn() {
        return Psn.wrap(nextPsn);
    }

    /** Why the oldest request is not getting through, if it is being retried or may wait for ever. */
    IncidentRecord.@Nullable Builder stall() {
        if (unackedPsn == sentPsn
                || (rnrRetries == 0 && retries == 0 && qp.context().timeout() != 0)) {
            return null;
        }
        Reason reason = rnrRetries > 0
                ? Reason.of(
                        TransportCause.WAITING_FOR_RECEIVE,
                        "%s has answered %d tries with an RNR NAK%s",
                        qp.peer(),
                        rnrRetries,
                        qp.context().rnrRetry() == RNR_RETRY_FOR_EVER ? ", and rnr_retry 7 retries for ever" : "")
                : Reason.of(
                        TransportCause.WAITING_FOR_ACK,
                        "%s has not acknowledged PSN %d in %d tries%s",
                        qp.peer(),
                        Psn.wrap(unackedPsn),
                        retries + 1,
                        qp.context().timeout() == 0 ? ", and timeout 0 waits for ever" : "");
        return qp.incident(IncidentKind.INCIDENT_KIND_STALL, reason)
                .setPsn(Psn.wrap(unackedPsn))
                .setOperation(Words.name(requests.get(0).wqe.opcode));
    }

    /** The request to work on, fetched and started if need be, or null if there is none or it must wait. */
    private @Nullable Request current() {
        boolean mayStart = qp.state() == QpState.QP_STATE_RTS;
        if (cursor == requests.size()) {
            if (!mayStart || !sends.fetch(requests.spare())) {
                return null;
            }
            requests.add();
        }
        Request request = requests.get(cursor);
        if (request.started || request.failure != null) {
            return request;
        }
        // Hardware keeps the depth as a power of two, so zero means one.
        int depth = Math.max(1, qp.context().maxRdAtomic());
        if (!mayStart
                || (request.wqe.fence && readsOutstanding > 0)
                || (request.wqe.strongOrder && cursor > 0)
                || (request.awaitsData && readsOutstanding >= depth)) {
            return null;
        }
        sends.start(request, nextPsn);
        request.firstByte = nextByte;
        nextPsn = request.endPsn;
        nextByte = SendWindow.position(request, nextPsn, qp.mtu());
        readsOutstanding += request.awaitsData ? 1 : 0;
        return request;
    }

    private void transmit(Request request, boolean endsTurn) {
        long psn = sendPsn;
        if (psn < sentPsn) {
            port.count(Stat.RC_RETRANSMITS);
        }
        // A read takes one packet to ask, and a PSN for each packet of its answer.
        sendPsn = request.awaitsData ? request.endPsn : psn + 1;
        sendByte = SendWindow.position(request, sendPsn, qp.mtu());
        updateWindow();
        sends.transmit(request, psn, sendPsn == request.endPsn || endsTurn || !window.open());
        sentPsn = Math.max(sentPsn, sendPsn);
        if (!ackTimer.running()) {
            startAckTimer();
        }
    }

    /** Returns false if a read or an atomic that still awaits its data stands before that PSN. */
    private boolean acknowledgeUpTo(long psn) {
        while (unackedPsn < psn && requests.size() > 0 && !requests.get(0).awaitsData) {
            advanceTo(Math.min(psn, requests.get(0).endPsn));
        }
        return unackedPsn >= psn && qp.state() != QpState.QP_STATE_ERR;
    }

    private void advanceTo(long psn) {
        unackedPsn = psn;
        retries = 0;
        rnrRetries = 0;
        rnrTimer.stop();
        recovering = false;
        retire();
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
            cursor = Math.max(0, cursor - 1);
            readsOutstanding -= oldest.awaitsData ? 1 : 0;
            sends.complete(oldest);
        }
    }

    private void onData(Frame frame, long psn) {
        Request request = requests.get(0);
        sends.place(request, psn, frame);
        if (request.failure == null) {
            advanceTo(psn + 1);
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
            case Aeth.NAK_INVALID_REQUEST -> refused(WcStatus.WC_STATUS_REM_INV_REQ_ERR, psn, "an invalid request");
            case Aeth.NAK_ACCESS -> refused(WcStatus.WC_STATUS_REM_ACCESS_ERR, psn, "a remote access error");
            case Aeth.NAK_OPERATIONAL -> refused(WcStatus.WC_STATUS_REM_OP_ERR, psn, "a remote operational error");
            default -> port.discard(TransportCause.BAD_RESPONSE);
        }
    }

    private void refused(WcStatus status, long psn, String what) {
        fail(
                status,
                Reason.of(
                        TransportCause.REMOTE_NAK,
                        "%s answered PSN %d with a NAK for %s",
                        qp.peer(),
                        Psn.wrap(psn),
                        what));
    }

    private void onRnrNak(long delayNs) {
        int allowed = qp.context().rnrRetry();
        if (rnrTimer.running()) {
            port.discard(TransportCause.STALE_PACKET);
            return;
        }
        port.count(Stat.RNR_NAK_RETRY_ERR);
        if (rnrRetries++ >= allowed && allowed != RNR_RETRY_FOR_EVER) {
            fail(
                    WcStatus.WC_STATUS_RNR_RETRY_EXC_ERR,
                    Reason.of(
                            TransportCause.RNR_RETRIES_EXHAUSTED,
                            "%s had no receive posted on any of %d tries, %s apart",
                            qp.peer(),
                            allowed + 1,
                            Words.duration(delayNs)));
        } else {
            goBack();
            retries = 0;
            recovering = true;
            rnrTimer.start(delayNs);
        }
    }

    private void onLoss(Stat kind, String sign) {
        if (recovering || requests.size() == 0) {
            port.discard(TransportCause.OUT_OF_SEQUENCE);
        } else {
            port.count(kind);
            retry(sign);
        }
    }

    private void onAckTimeout() {
        port.count(Stat.LOCAL_ACK_TIMEOUT_ERR);
        retry(ackTimer.silence(retries + 1));
        qp.wake();
    }

    private void retry(String sign) {
        int allowed = qp.context().retryCount();
        if (retries++ >= allowed) {
            fail(
                    WcStatus.WC_STATUS_RETRY_EXC_ERR,
                    Reason.of(
                            TransportCause.RETRIES_EXHAUSTED,
                            "%s did not acknowledge PSN %d in %d tries; the last time %s",
                            qp.peer(),
                            Psn.wrap(unackedPsn),
                            allowed + 1,
                            sign));
        } else {
            goBack();
            recovering = true;
        }
    }

    /** Makes the oldest unacknowledged packet the next one to be sent. The timer starts again when it leaves. */
    private void goBack() {
        sendPsn = unackedPsn;
        cursor = 0;
        window.update(0);
        ackTimer.stop();
    }

    private void fail(WcStatus status, Reason reason) {
        requests.get(0).fail(status, reason, unackedPsn);
        retire();
    }

    private void updateWindow() {
        window.update(sendByte - SendWindow.position(requests.get(0), unackedPsn, qp.mtu()));
    }

    private void startAckTimer() {
        if (qp.context().timeout() != 0) {
            ackTimer.start(qp.context().timeout());
        }
    }
}
