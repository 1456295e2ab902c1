package io.verbsim.agent.cm;

import com.google.protobuf.ByteString;
import io.verbsim.agent.transport.iwarp.IwarpTransport;
import io.verbsim.runtime.incident.Caller;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.CmEventType;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.TransportType;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One end of a connection, as rdma_cm_id. A step that does not fit its state throws {@link Refused}. It counts against
 * the node's limit until it has been destroyed and its handshake has ended too.
 */
public final class CmId {
    /** The names are InfiniBand's. On iWARP the request and the reply are MPA's, and DREQ_SENT is a closing stream. */
    public enum State {
        IDLE,
        RESOLVING,
        RESOLVED,
        REQ_SENT,
        REP_RECEIVED,
        REQ_RECEIVED,
        REP_SENT,
        ESTABLISHED,
        DREQ_SENT,
        DREQ_RECEIVED,
        CLOSED
    }

    /** The id's events. One may come from inside a step, and may take the next step itself. */
    public interface Handler {
        default void onResolved() {}

        /** A REP has arrived, and the RTU waits for {@link #establish}. */
        default void onConnectResponse(Peer replier) {}

        /** For a UD QP this is the last event. */
        default void onEstablished() {}

        /** The attempt has failed, or the connection is stale and a DREQ follows. The time to flush the QP. */
        default void onFailure(Ending ending) {}

        /** The last event. If a DREQ has caused it, the DREP waits for {@link #disconnect} or {@link #destroy}. */
        default void onEnded(Ending ending, @Nullable IncidentRecord reason) {}
    }

    /** Has an iWARP card's driver put the QP on a stream, or throws {@link Refused}. */
    public interface Offload {
        IwarpTransport offload(IwarpTransport.Terms terms);
    }

    private static final Handler NOBODY = new Handler() {};

    int qpNumber;
    boolean usesSrq;

    /** Zero if the id has none, and takes a free one. */
    int sourcePort;

    @Nullable
    Offload offload;

    private final CmNode cm;
    private final int number;
    private Handler handler = NOBODY;
    private State state = State.IDLE;
    private String host = "";
    private Caller caller = Caller.NONE;
    /** When it entered its state, or if that is CLOSED, the one before. */
    long sinceNs;

    private Service service = Service.tcp(0);
    private @Nullable Destination destination;
    private @Nullable Peer peer;
    private @Nullable Handshake handshake;
    /** Null unless it has a place in a backlog. */
    @Nullable
    CmListener listener;

    private TransportType transport = TransportType.TRANSPORT_TYPE_UNSPECIFIED;
    private boolean destroyed;

    /** Refuses if the node has no room for another id. */
    public CmId(CmNode cm) {
        this.cm = cm;
        this.number = cm.takeId();
    }

    public int number() {
        return number;
    }

    public State state() {
        return state;
    }

    /** What the request asks for, once the id has a destination or has been made for a request. */
    public Service service() {
        return service;
    }

    /** Unspecified until a request has been sent or has arrived. */
    public TransportType transport() {
        return transport;
    }

    public Optional<Peer> peer() {
        return Optional.ofNullable(peer);
    }

    /** Empty until the peer's REQ or REP has arrived, after the end, and on iWARP, where the driver moves the QP. */
    public Optional<QpAttributes> qpAttributes() {
        return handshake instanceof IbConnection ib && state != State.REQ_SENT
                ? Optional.of(ib.qpAttributes())
                : Optional.empty();
    }

    public void belongTo(Caller owner) {
        caller = owner;
    }

    public void handleWith(Handler handler) {
        this.handler = handler;
    }

    /** Names the QP, at any time before a connect or an accept. Only iWARP needs the offload. */
    public void useQp(int qpNumber, boolean usesSrq, @Nullable Offload offload) {
        this.qpNumber = qpNumber;
        this.usesSrq = usesSrq;
        this.offload = offload;
    }

    /** Finds the address of a node, and the route to it. */
    public void resolve(String host, int port) {
        step(State.IDLE, State.RESOLVING);
        this.host = host;
        cm.resolver.resolve(host, found -> onFound(found, port), reason -> failToResolve(Ending.EHOSTUNREACH, reason));
    }

    /** In place of {@link #resolve}, for a caller that has bound a port and has found a node that it can reach. */
    public void aimAt(Destination found, Service asked, int fromPort) {
        step(State.IDLE, State.RESOLVED);
        host = found.name();
        sourcePort = fromPort;
        aim(found, asked);
    }

    /** Sends the request. A REQ is repeated 15 times, or if the caller asks, until it calls {@link #timeOut}. */
    public void connect(CmParams params, boolean untilTimeOut) {
        step(State.RESOLVED, State.REQ_SENT);
        cm.connect(this, host, Objects.requireNonNull(destination), params, untilTimeOut);
    }

    /** Answers a connect response with the RTU. */
    public void establish() {
        step(State.REP_RECEIVED, State.ESTABLISHED);
        ((IbConnection) handshake()).establish();
    }

    public void accept(CmParams params) {
        step(State.REQ_RECEIVED, State.REP_SENT);
        handshake().accept(params);
    }

    /** Answers a request or a connect response with a REJ. No event follows. */
    public void reject(int reason, ByteString privateData) {
        require(state == State.REP_RECEIVED || state == State.REP_SENT ? state : State.REQ_RECEIVED);
        handler = NOBODY;
        abort(Ending.rejecting(reason, privateData));
    }

    /** Frees a request's place in the backlog, which its answer or its end does too. */
    public void leaveBacklog() {
        if (listener != null) {
            listener.waiting--;
            listener = null;
        }
    }

    /** As rdma_notify: the QP has had a packet, which stands in for an RTU that has not arrived. */
    public void notifyFirstPacket() {
        if (state == State.REP_SENT && handshake instanceof IbConnection ib) {
            ib.onReadyToUse();
        }
    }

    /** Does nothing if the connection is already ending. */
    public void disconnect() {
        switch (state) {
            case ESTABLISHED -> {
                enter(State.DREQ_SENT);
                handshake().disconnect();
            }
            case DREQ_RECEIVED -> handshake().disconnect();
            case DREQ_SENT, CLOSED -> {}
            default ->
                throw Refused.invalid(
                        CmCause.CONNECTION_STATE, "cm_id %d is not established yet; destroy it to give it up", number);
        }
    }

    /** Gives up a look-up, or a request that has had no reply. */
    public void timeOut() {
        if (state == State.REQ_SENT) {
            abort(Ending.unreachable(handshake().whyUnanswered()));
        }
        failToResolve(
                Ending.ETIMEDOUT,
                Reason.of(CmCause.CONNECTION_TIMEOUT, "the time for the connect ran out while %s was looked up", host));
    }

    /** Ends it at once, with this event here and a rejection for the peer. */
    public void abort(Ending ending) {
        if (handshake != null) {
            handshake.abort(ending);
        } else if (state != State.CLOSED) {
            onEnded(ending);
        }
    }

    /** Rejects or disconnects, as the state needs. No event follows. */
    public void destroy() {
        handler = NOBODY;
        destroyed = true;
        switch (state) {
            case ESTABLISHED, DREQ_SENT, DREQ_RECEIVED -> disconnect();
            case CLOSED -> cm.releaseId(number);
            default -> abort(Ending.ORDERLY);
        }
    }

    void onStarted(Handshake started, TransportType on) {
        handshake = started;
        transport = on;
    }

    void onRequest(CmListener at, Service asked, Peer from) {
        enter(State.REQ_RECEIVED);
        listener = at;
        service = asked;
        peer = from;
        at.waiting++;
        at.onRequest.accept(this);
    }

    /** A SIDR request has been answered with a QP, after which there is no connection to end. */
    void onServed(Peer known) {
        Handler told = state == State.REQ_SENT ? handler : NOBODY;
        peer = known;
        state = State.CLOSED;
        handshake = null;
        told.onEstablished();
    }

    void onConnectResponse(Peer replier) {
        enter(State.REP_RECEIVED);
        handler.onConnectResponse(replier);
    }

    void onEstablished(Peer known) {
        peer = known;
        state = State.ESTABLISHED;
        handler.onEstablished();
    }

    void onDisconnectRequest() {
        state = State.DREQ_RECEIVED;
        handler.onEnded(Ending.ORDERLY, null);
    }

    void onStale(Ending ending) {
        handler.onFailure(ending);
        disconnect();
    }

    void onEnded(Ending ending) {
        Handler told = state == State.DREQ_RECEIVED ? NOBODY : handler;
        enter(State.CLOSED);
        handshake = null;
        if (destroyed) {
            cm.releaseId(number);
        }
        if (ending.type() != CmEventType.CM_EVENT_TYPE_DISCONNECTED) {
            told.onFailure(ending);
        }
        told.onEnded(
                ending,
                ending.reason() == null
                        ? null
                        : cm.incidents.record(incident(IncidentKind.INCIDENT_KIND_CONNECTION, ending.reason())));
    }

    private void onFound(Destination found, int port) {
        if (state == State.RESOLVING) {
            aim(found, Service.tcp(port));
            Reason obstacle = cm.whyUnreachable(host, found);
            if (obstacle == null) {
                state = State.RESOLVED;
                handler.onResolved();
            } else {
                failToResolve(Ending.ENETUNREACH, obstacle);
            }
        }
    }

    private void aim(Destination found, Service asked) {
        destination = found;
        service = asked;
        peer = new Peer(found.address(), asked.port(), 0, CmParams.NONE);
    }

    private void failToResolve(int errno, Reason reason) {
        if (state == State.RESOLVING) {
            onEnded(Ending.addressError(errno, reason));
        }
    }

    private void require(State needed) {
        if (state != needed) {
            throw Refused.invalid(CmCause.CONNECTION_STATE, "cm_id %d is in %s, not %s", number, state, needed);
        }
    }

    private void step(State from, State to) {
        require(from);
        enter(to);
    }

    private void enter(State next) {
        leaveBacklog();
        sinceNs = next == State.CLOSED ? sinceNs : cm.scheduler.nowNs();
        state = next;
    }

    IncidentRecord.Builder incident(IncidentKind kind, Reason reason) {
        IncidentRecord.Builder incident = caller.sign(reason.toIncident(kind)).setSince(Journal.timestamp(sinceNs));
        if (qpNumber != 0) {
            incident.setQpNum(qpNumber);
        }
        if (peer != null) {
            incident.setPeerGid(peer.address().gid().toString())
                    .setPeerLid(peer.address().lid());
            if (peer.qpNumber() != 0) {
                incident.setPeerQpNum(peer.qpNumber());
            }
        }
        return incident;
    }

    Handshake handshake() {
        return Objects.requireNonNull(handshake);
    }
}
