package io.verbsim.agent.cm;

import com.google.protobuf.ByteString;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.CmEventType;
import io.verbsim.v1.CmParam;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpState;
import io.verbsim.v1.TransportType;
import io.verbsim.wire.mad.CmMessage;
import io.verbsim.wire.mad.Dreq;
import io.verbsim.wire.mad.Mad;
import io.verbsim.wire.mad.Mra;
import io.verbsim.wire.mad.Rej;
import io.verbsim.wire.mad.Rep;
import io.verbsim.wire.mad.Req;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One end of a connection in the InfiniBand CM protocol. */
final class IbConnection implements Handshake {
    private enum State {
        REQ_SENT,
        REQ_RECEIVED,
        REP_SENT,
        ESTABLISHED,
        DREQ_SENT,
        TIME_WAIT
    }

    private final IbCm ib;
    private final CmId id;
    private final Route route;
    private final int localId;
    private final Mad req;
    private final Resender resender;
    private State state = State.REQ_SENT;
    private Peer peer;
    private int remoteId;
    private IbTerms.@Nullable Offer offer;

    /** The latest REQ, REP or DREQ of this end. */
    private Mad asked;

    private boolean passive;
    private boolean acknowledged;

    /** What this end reports once its DREQ is answered. */
    private Ending afterDreq = Ending.ORDERLY;

    IbConnection(IbCm ib, CmId id, Route route, int localId, Peer peer, Mad req) {
        this.ib = ib;
        this.id = id;
        this.route = route;
        this.localId = localId;
        this.peer = peer;
        this.req = req;
        this.asked = req;
        this.resender = new Resender(ib.cm.scheduler, () -> ib.send(route, asked));
        ib.add(key(IbCm.Index.LOCAL_ID), this);
    }

    /** Begins as the active end. The id has the timeout. */
    void sendRequest(IbTerms.Offer own) {
        offer = own;
        resender.start(null);
    }

    /** Begins as the passive end. */
    void onRequest() {
        state = State.REQ_RECEIVED;
        passive = true;
        meet(req);
        ib.add(key(IbCm.Index.REMOTE_ID), this);
    }

    /** Whether the sender of a message with this id can be the other end. */
    boolean isPeer(int commId) {
        return state == State.REQ_SENT || commId == remoteId;
    }

    @Override
    public TransportType transport() {
        return TransportType.TRANSPORT_TYPE_INFINIBAND;
    }

    @Override
    public void accept(CmParam param) {
        offer = ib.offer(id, param);
        if (modify(IbTerms.readyToReceive(offer, peer, route, req))) {
            state = State.REP_SENT;
            asked = IbTerms.reply(localId, req, ib.cm.node.queryDevice(), offer);
            resender.start(() -> giveUp(unanswered("REP")));
        }
    }

    @Override
    public void reject(ByteString privateData) {
        rejectWith(rej(CmMessage.REQ, Rej.CONSUMER).set(Rej.PRIVATE_DATA, privateData.toByteArray()), Ending.ORDERLY);
    }

    @Override
    public void disconnect() {
        state = State.DREQ_SENT;
        ib.remove(key(IbCm.Index.REMOTE_QP), this);
        asked = CmMessage.DREQ
                .create(Integer.toUnsignedLong(localId), localId, remoteId)
                .set(Dreq.REMOTE_QPN, peer.qpNumber());
        resender.start(() -> finish(Ending.broken(Ending.ETIMEDOUT, unanswered("DREQ")), null));
    }

    @Override
    public void abort(Ending ending) {
        rejectWith(
                switch (state) {
                    case REQ_SENT -> timeoutRej();
                    case REQ_RECEIVED -> rej(CmMessage.REQ, Rej.CONSUMER);
                    default -> rej(CmMessage.REJ, Rej.CONSUMER);
                },
                ending);
    }

    @Override
    public void onTimeout() {
        giveUp(
                acknowledged
                        ? Reason.of(
                                CmCause.CONNECTION_TIMEOUT,
                                "the application at %s has the request, but neither accepted nor rejected it after %s",
                                peer,
                                resender.effort())
                        : unanswered("REQ"));
    }

    @Override
    public void onFirstPacket() {
        establish(req.get(Req.STARTING_PSN));
    }

    /** The peer's QP has turned up in another connection, so the peer has forgotten this one. */
    void onStale() {
        Reason reason = Reason.of(
                CmCause.STALE_CONNECTION,
                "QP %d of %s has turned up in a new connection, so that end was restarted or has given this one up",
                peer.qpNumber(),
                peer);
        afterDreq = Ending.broken(Ending.ECONNRESET, reason);
        id.end(Ending.connectError(reason));
    }

    void onMessage(CmMessage message, Mad mad) {
        switch (message) {
            case REQ -> onRepeatedRequest();
            case MRA -> onAcknowledgement();
            case REP -> onReply(mad);
            case RTU -> onReadyToUse();
            case REJ -> onReject(mad);
            case DREQ -> onDisconnectRequest(mad);
            case DREP -> onDisconnectReply();
        }
    }

    private void onRepeatedRequest() {
        switch (state) {
            case REQ_RECEIVED ->
                ib.send(
                        route,
                        CmMessage.MRA
                                .create(req.getLong(Mad.TRANSACTION_ID), localId, remoteId)
                                .set(CmMessage.ANSWERED, CmMessage.REQ.code())
                                .set(Mra.SERVICE_TIMEOUT, Resender.RESPONSE_TIMEOUT));
            case REP_SENT -> ib.send(route, asked);
            default -> ib.discardDuplicate();
        }
    }

    private void onAcknowledgement() {
        if (state == State.REQ_SENT) {
            acknowledged = true;
            resender.slowDown();
        } else {
            ib.discardDuplicate();
        }
    }

    private void onReply(Mad rep) {
        switch (state) {
            case REQ_SENT -> onFirstReply(rep);
            case ESTABLISHED -> ib.send(route, CmMessage.RTU.answering(rep));
            case DREQ_SENT -> ib.discardDuplicate();
            default -> unexpected(CmMessage.REP);
        }
    }

    private void onFirstReply(Mad rep) {
        peer = IbTerms.replier(rep, peer);
        boolean stale = ib.endStale(route, peer.qpNumber());
        meet(rep);
        int depth = peer.param().getResponderResources();
        int offered = offer().param().getResponderResources();
        if (stale) {
            rejectWith(
                    rej(CmMessage.REP, Rej.STALE_CONNECTION),
                    Ending.connectError(Reason.of(
                            CmCause.STALE_CONNECTION,
                            "%s answered with its QP %d, which still had a connection here; that has now been ended, so another try can succeed",
                            peer,
                            peer.qpNumber())));
        } else if (depth > offered) {
            rejectWith(
                    rej(CmMessage.REP, Rej.INSUFFICIENT_RESPONDER_RESOURCES),
                    Ending.connectError(Reason.of(
                            CmCause.REJECTED_BY_CM,
                            "%s answered with an initiator depth of %d, but this end serves %d",
                            peer,
                            depth,
                            offered)));
        } else if (modify(IbTerms.readyToReceive(offer(), peer, route, req)) && establish(rep.get(Rep.STARTING_PSN))) {
            ib.send(route, CmMessage.RTU.answering(rep));
        }
    }

    private void onReadyToUse() {
        switch (state) {
            case REP_SENT -> onFirstPacket();
            case ESTABLISHED, DREQ_SENT -> ib.discardDuplicate();
            default -> unexpected(CmMessage.RTU);
        }
    }

    private void onReject(Mad rej) {
        int code = rej.get(Rej.REASON);
        Reason reason = IbRejects.explain(code, peer);
        finish(
                switch (state) {
                    case ESTABLISHED -> Ending.broken(Ending.ECONNRESET, reason);
                    case DREQ_SENT -> afterDreq;
                    default ->
                        new Ending(
                                CmEventType.CM_EVENT_TYPE_REJECTED,
                                code,
                                reason,
                                ByteString.copyFrom(rej.bytes(Rej.PRIVATE_DATA)));
                },
                null);
    }

    private void onDisconnectRequest(Mad dreq) {
        if (state == State.REQ_SENT || state == State.REQ_RECEIVED) {
            unexpected(CmMessage.DREQ);
        } else if (dreq.get(Dreq.REMOTE_QPN) != offer().qp().number()) {
            ib.drop(
                    route,
                    Reason.of(
                            CmCause.UNEXPECTED_MAD,
                            "a DREQ from %s names QP %d, but its connection has QP %d",
                            peer,
                            dreq.get(Dreq.REMOTE_QPN),
                            offer().qp().number()));
        } else if (state != State.REP_SENT || establish(req.get(Req.STARTING_PSN))) {
            // One that overtakes the RTU shows that the other end was established.
            ib.send(route, CmMessage.DREP.answering(dreq));
            finish(afterDreq, null);
        }
    }

    private void onDisconnectReply() {
        if (state == State.DREQ_SENT) {
            finish(afterDreq, null);
        } else {
            unexpected(CmMessage.DREP);
        }
    }

    /** Learns the other end's id from its REQ or REP. */
    private void meet(Mad first) {
        remoteId = first.get(CmMessage.LOCAL_COMM_ID);
        ib.add(key(IbCm.Index.REMOTE_QP), this);
    }

    private boolean establish(int sendPsn) {
        // A first packet that has failed the QP is a matter for the QP's events, and no less a sign of a connection.
        boolean failed = id.qp().qp().state() == QpState.QP_STATE_ERR;
        if (!failed && !modify(IbTerms.readyToSend(offer(), peer, sendPsn))) {
            return false;
        }
        state = State.ESTABLISHED;
        resender.stop();
        id.onEstablished(peer);
        return true;
    }

    /** Ends the attempt if the QP does not take the change, as when its application has moved it meanwhile. */
    private boolean modify(QpAttr change) {
        try {
            id.qp().qp().modify(change);
            return true;
        } catch (Refused refused) {
            rejectWith(
                    rej(state == State.REQ_SENT ? CmMessage.REP : CmMessage.REJ, Rej.CONSUMER),
                    Ending.connectError(id.qp().lost(refused)));
            return false;
        }
    }

    private void giveUp(Reason reason) {
        rejectWith(timeoutRej(), Ending.unreachable(reason));
    }

    private Reason unanswered(String message) {
        return Reason.of(
                CmCause.CONNECTION_TIMEOUT, "%s did not answer the %s after %s", peer, message, resender.effort());
    }

    private Mad timeoutRej() {
        return rej(CmMessage.REJ, Rej.TIMEOUT)
                .set(Rej.INFO_LENGTH, Long.BYTES)
                .set(Rej.CA_GUID, ib.cm.address().guid());
    }

    /** A REJ that answers neither a REQ nor a REP is given itself as what it answers. */
    private Mad rej(CmMessage answered, int reason) {
        return CmMessage.REJ
                .create(req.getLong(Mad.TRANSACTION_ID), localId, remoteId)
                .set(CmMessage.ANSWERED, answered.code())
                .set(Rej.REASON, reason);
    }

    private void rejectWith(Mad rej, Ending ending) {
        ib.send(route, rej);
        finish(ending, rej);
    }

    private void finish(Ending ending, @Nullable Mad rej) {
        state = State.TIME_WAIT;
        resender.stop();
        ib.remove(key(IbCm.Index.REMOTE_QP), this);
        ib.enterTimeWait(key(IbCm.Index.LOCAL_ID), rej);
        if (passive) {
            ib.enterTimeWait(key(IbCm.Index.REMOTE_ID), rej);
        }
        id.onEnded(ending);
    }

    private void unexpected(CmMessage message) {
        ib.drop(
                route,
                Reason.of(
                        CmCause.UNEXPECTED_MAD, "a %s from %s does not fit a connection in %s", message, peer, state));
    }

    private IbCm.Key key(IbCm.Index index) {
        return new IbCm.Key(
                route,
                index,
                switch (index) {
                    case LOCAL_ID -> localId;
                    case REMOTE_ID -> remoteId;
                    case REMOTE_QP -> peer.qpNumber();
                });
    }

    private IbTerms.Offer offer() {
        return Objects.requireNonNull(offer);
    }
}
