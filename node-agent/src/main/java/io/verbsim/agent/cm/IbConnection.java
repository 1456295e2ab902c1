package io.verbsim.agent.cm;

import static io.verbsim.wire.mad.CmMessage.DREP;
import static io.verbsim.wire.mad.CmMessage.DREQ;
import static io.verbsim.wire.mad.CmMessage.MRA;
import static io.verbsim.wire.mad.CmMessage.REJ;
import static io.verbsim.wire.mad.CmMessage.REP;
import static io.verbsim.wire.mad.CmMessage.REQ;
import static io.verbsim.wire.mad.CmMessage.RTU;

import com.google.protobuf.ByteString;
import io.verbsim.agent.cm.CmId.State;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.v1.CmEventType;
import io.verbsim.v1.TransportType;
import io.verbsim.wire.mad.CmMessage;
import io.verbsim.wire.mad.Dreq;
import io.verbsim.wire.mad.Mad;
import io.verbsim.wire.mad.Mra;
import io.verbsim.wire.mad.Rej;
import io.verbsim.wire.mad.Rep;
import io.verbsim.wire.mad.Req;
import org.jspecify.annotations.Nullable;

/** One end of a connection in the InfiniBand CM protocol. */
final class IbConnection implements Handshake {
    private final IbCm ib;
    private final CmId id;
    private final Route route;
    private final IbTerms.Local local;
    private final Mad req;
    private final Resender resender;
    private Peer peer;
    private int remoteId;
    private int sendPsn;

    /** The peer's latest REQ, REP or DREQ, whose answer waits for the id's next step. */
    private Mad received;

    /** An MRA has said that the peer's application has the request. */
    private boolean acknowledged;

    /** What this end reports once its DREQ is answered. */
    private Ending afterDreq = Ending.ORDERLY;

    IbConnection(IbCm ib, CmId id, Route route, IbTerms.Local local, Peer peer, Mad req) {
        this.ib = ib;
        this.id = id;
        this.route = route;
        this.local = local;
        this.peer = peer;
        this.req = req;
        this.received = req;
        this.resender = new Resender(ib.cm.scheduler, mad -> ib.send(route, mad));
        ib.connections.put(key(IbCm.Index.LOCAL_ID, local.commId()), this);
        id.onStarted(this, TransportType.TRANSPORT_TYPE_INFINIBAND);
    }

    /** Begins as the active end. */
    void sendRequest(boolean untilTimeOut) {
        resender.start(req, untilTimeOut ? null : id::timeOut);
    }

    /** Begins as the passive end. */
    void onRequest(CmListener listener) {
        learnPeer(req, req.get(Req.STARTING_PSN));
        ib.connections.put(key(IbCm.Index.REMOTE_ID, remoteId), this);
        id.onRequest(listener, Service.ofId(req.getLong(Req.SERVICE_ID), false), peer);
    }

    /** Whether the sender of a message with this id can be the other end. */
    boolean isPeer(int commId) {
        return id.state() == State.REQ_SENT || commId == remoteId;
    }

    QpAttributes qpAttributes() {
        return IbTerms.qpAttributes(req, route, peer, local.receivePsn(), sendPsn);
    }

    @Override
    public void accept(CmParams params) {
        resender.start(IbTerms.reply(req, ib.cm, id, local, params), () -> abort(Ending.unreachable(silence("REP"))));
    }

    void establish() {
        id.onEstablished(peer);
        ib.send(route, RTU.answering(received));
    }

    @Override
    public void disconnect() {
        if (id.state() == State.DREQ_RECEIVED) {
            answerDreq();
            return;
        }
        ib.connections.remove(key(IbCm.Index.REMOTE_QP, peer.qpNumber()), this);
        Mad dreq = DREQ.create(Integer.toUnsignedLong(local.commId()), local.commId(), remoteId)
                .set(Dreq.REMOTE_QPN, peer.qpNumber());
        resender.start(dreq, () -> finish(Ending.broken(Ending.ETIMEDOUT, silence("DREQ")), null));
    }

    @Override
    public void abort(Ending ending) {
        Mad rej = answer(REJ);
        if (id.state() == State.REQ_SENT || ending.type() == CmEventType.CM_EVENT_TYPE_UNREACHABLE) {
            rej.set(Rej.REASON, Rej.TIMEOUT)
                    .set(Rej.INFO_LENGTH, Long.BYTES)
                    .set(Rej.CA_GUID, ib.cm.address().guid());
        } else {
            rej.set(Rej.REASON, ending.rejReason())
                    .set(Rej.PRIVATE_DATA, ending.privateData().toByteArray());
        }
        finish(ending, rej);
    }

    @Override
    public Reason whyUnanswered() {
        return acknowledged
                ? Reason.of(
                        CmCause.CONNECTION_TIMEOUT,
                        "the application at %s has the request, but neither accepted nor rejected it after %s",
                        peer,
                        resender.attempts())
                : silence("REQ");
    }

    /** The peer's QP has turned up in another connection, so the peer has forgotten this one. */
    void onStale() {
        Reason reason = Reason.of(
                CmCause.STALE_CONNECTION,
                "QP %d of %s has turned up in a new connection, so that end was restarted or has given this one up",
                peer.qpNumber(),
                peer);
        if (id.state() == State.ESTABLISHED) {
            afterDreq = Ending.broken(Ending.ECONNRESET, reason);
            id.onStale(afterDreq);
        } else {
            abort(Ending.connectError(reason));
        }
    }

    void onMessage(CmMessage message, Mad mad) {
        State state = id.state();
        boolean connected = state == State.ESTABLISHED || state == State.DREQ_SENT || state == State.DREQ_RECEIVED;
        boolean aboutRep = mad.get(CmMessage.ANSWERED) == REP.code();
        if (message == REJ) {
            onReject(mad);
        } else if ((message == REQ && state == State.REQ_RECEIVED) || (message == REP && state == State.REP_RECEIVED)) {
            // As in Linux, only a repeat gets the MRA, which says that the application has yet to answer.
            ib.send(route, answer(MRA).set(Mra.SERVICE_TIMEOUT, Resender.SERVICE_TIMEOUT));
        } else if (message == REQ && state == State.REP_SENT) {
            resender.repeatNow();
        } else if (message == MRA && (state == State.REQ_SENT || (state == State.REP_SENT && aboutRep))) {
            acknowledged = true;
            resender.slowDown();
        } else if (message == REP && state == State.REQ_SENT) {
            onReply(mad);
        } else if (message == REP && state == State.ESTABLISHED) {
            ib.send(route, RTU.answering(mad));
        } else if (message == RTU && state == State.REP_SENT) {
            onReadyToUse();
        } else if (message == DREQ && (connected || state == State.REP_SENT)) {
            onDisconnectRequest(mad);
        } else if (message == DREP && state == State.DREQ_SENT) {
            finish(afterDreq, null);
        } else if (message == REQ || message == MRA || (connected && message != DREP)) {
            ib.discardDuplicate();
        } else {
            ib.cm.incidents.record(route.dropped(
                    CmCause.UNEXPECTED_MAD, "a %s from %s does not fit a connection in %s", message, peer, state));
        }
    }

    void onReadyToUse() {
        resender.stop();
        id.onEstablished(peer);
    }

    private void onReply(Mad rep) {
        peer = IbTerms.replier(rep, peer);
        boolean stale = ib.endStale(route, peer.qpNumber());
        learnPeer(rep, rep.get(Rep.STARTING_PSN));

        if (stale) {
            Reason reason = Reason.of(
                    CmCause.STALE_CONNECTION,
                    "%s answered with its QP %d, which still had a connection here; that has now been ended, so another try can succeed",
                    peer,
                    peer.qpNumber());
            finish(Ending.connectError(reason), IbRejects.of(rep, Rej.STALE_CONNECTION));

        } else {
            resender.stop();
            id.onConnectResponse(peer);
        }
    }

    private void onReject(Mad rej) {
        int code = rej.get(Rej.REASON);
        Reason reason = IbRejects.explain(code, peer);
        finish(
                switch (id.state()) {
                    case ESTABLISHED -> Ending.broken(Ending.ECONNRESET, reason);
                    case DREQ_SENT, DREQ_RECEIVED -> afterDreq;
                    default -> Ending.rejected(code, reason, ByteString.copyFrom(rej.bytes(Rej.PRIVATE_DATA)));
                },
                null);
    }

    private void onDisconnectRequest(Mad dreq) {
        int named = dreq.get(Dreq.REMOTE_QPN);
        if (named != id.qpNumber) {
            ib.cm.incidents.record(route.dropped(
                    CmCause.UNEXPECTED_MAD,
                    "a DREQ from %s names QP %d, but its connection has QP %d",
                    peer,
                    named,
                    id.qpNumber));
            return;
        }
        received = dreq;
        if (id.state() == State.REP_SENT) {
            // A DREQ that overtakes the RTU shows that the other end was established.
            onReadyToUse();
        }
        if (id.state() == State.ESTABLISHED) {
            ib.connections.remove(key(IbCm.Index.REMOTE_QP, peer.qpNumber()), this);
            id.onDisconnectRequest();
        } else if (id.state() == State.DREQ_SENT) {
            answerDreq();
        } else if (id.state() == State.DREQ_RECEIVED) {
            ib.discardDuplicate();
        }
    }

    private void answerDreq() {
        ib.send(route, DREP.answering(received));
        finish(afterDreq, null);
    }

    private void learnPeer(Mad reqOrRep, int startingPsn) {
        received = reqOrRep;
        remoteId = reqOrRep.get(CmMessage.LOCAL_COMM_ID);
        sendPsn = startingPsn;
        ib.connections.put(key(IbCm.Index.REMOTE_QP, peer.qpNumber()), this);
    }

    private Reason silence(String message) {
        return Reason.of(
                CmCause.CONNECTION_TIMEOUT, "%s did not answer the %s after %s", peer, message, resender.attempts());
    }

    /** An MRA or a REJ, which names the REQ or the REP that awaits this end's answer, or else "other". */
    private Mad answer(CmMessage type) {
        CmMessage answered = id.state() == State.REQ_RECEIVED ? REQ : type;
        return type.create(req.getLong(Mad.TRANSACTION_ID), local.commId(), remoteId)
                .set(CmMessage.ANSWERED, (id.state() == State.REP_RECEIVED ? REP : answered).code());
    }

    /** Sends the REJ, if there is one, and keeps it to answer repeats with. */
    private void finish(Ending ending, @Nullable Mad rej) {
        if (rej != null) {
            ib.send(route, rej);
        }
        resender.stop();
        ib.connections.remove(key(IbCm.Index.REMOTE_QP, peer.qpNumber()), this);
        ib.enterTimeWait(key(IbCm.Index.LOCAL_ID, local.commId()), rej);
        // Only a passive end is found by the peer's id.
        if (ib.connections.remove(key(IbCm.Index.REMOTE_ID, remoteId), this)) {
            ib.enterTimeWait(key(IbCm.Index.REMOTE_ID, remoteId), rej);
        }
        id.onEnded(ending);
    }

    private IbCm.Key key(IbCm.Index index, int number) {
        return new IbCm.Key(route, index, number);
    }
}
