package io.verbsim.agent.cm;

import com.google.protobuf.ByteString;
import io.verbsim.agent.verbs.Mailbox;
import io.verbsim.agent.verbs.Qp;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.v1.CmEvent;
import io.verbsim.v1.CmEventType;
import io.verbsim.v1.CmParam;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.TransportType;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.PortAddress;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One end of a connection, as its application sees it. It counts against the node's limit until it has been destroyed
 * and its handshake has ended too.
 */
final class CmId implements Qp.Watcher {
    private enum State {
        RESOLVING,
        CONNECTING,
        REQUESTED,
        ACCEPTING,
        ESTABLISHED,
        DISCONNECTING,
        /** It was established once. */
        DISCONNECTED,
        FAILED
    }

    private final CmNode cm;
    private final Mailbox<CmEvent> events;
    private final int number;
    private State state = State.RESOLVING;
    private Scheduler.@Nullable Scheduled deadline;
    private @Nullable Handshake handshake;
    private @Nullable CmListener listener;
    private @Nullable Peer peer;
    private @Nullable CmQp qp;
    private TransportType transport = TransportType.TRANSPORT_TYPE_UNSPECIFIED;
    private int qpNumber;
    private boolean awaitsAnswer;
    private boolean silent;
    private boolean destroyed;

    CmId(CmNode cm, Mailbox<CmEvent> events) {
        this.cm = cm;
        this.events = events;
        this.number = cm.takeId();
    }

    int number() {
        return number;
    }

    boolean onIwarp() {
        return transport == TransportType.TRANSPORT_TYPE_IWARP;
    }

    /** It is there from the connect or accept for as long as a handshake can have a use for it. */
    CmQp qp() {
        return Objects.requireNonNull(qp);
    }

    void connect(CmQp chosen, String host, int port, CmParam param, long timeoutNs) {
        attach(chosen);
        deadline = cm.scheduler.schedule(timeoutNs, () -> onTimeout(host));
        cm.resolver.resolve(
                host,
                found -> onResolved(host, found, port, param),
                reason -> failToResolve(Ending.EHOSTUNREACH, reason));
    }

    /** What the other end asks for. Refuses unless the application has yet to answer that. */
    CmParam request() {
        if (!awaitsAnswer) {
            throw Refused.invalid(CmCause.CONNECTION_STATE, "cm_id %d is not a request that awaits an answer", number);
        }
        return Objects.requireNonNull(peer).param();
    }

    /** A request that has been withdrawn has had its event, so its answer does nothing. */
    void accept(CmQp chosen, CmParam param) {
        awaitsAnswer = false;
        if (state == State.REQUESTED) {
            attach(chosen);
            enter(State.ACCEPTING);
            handshake().accept(param);
        }
    }

    void reject(ByteString privateData) {
        request();
        awaitsAnswer = false;
        if (state == State.REQUESTED) {
            silent = true;
            handshake().reject(privateData);
        }
    }

    void disconnect() {
        switch (state) {
            case RESOLVING, CONNECTING, REQUESTED, ACCEPTING ->
                throw Refused.invalid(
                        CmCause.CONNECTION_STATE, "cm_id %d is not established yet; destroy it to give it up", number);
            case ESTABLISHED, DISCONNECTING, DISCONNECTED, FAILED -> end(Ending.ORDERLY);
        }
    }

    void destroy() {
        silent = true;
        destroyed = true;
        end(Ending.ORDERLY);
        releaseIfDone();
    }

    /** From now on the QP is none of this id's business. */
    void releaseQp() {
        if (qp != null) {
            qp.qp().watch(null);
            qp = null;
        }
    }

    void onRequest(CmListener at, Handshake asking, Peer from) {
        listener = at;
        handshake = asking;
        transport = asking.transport();
        peer = from;
        awaitsAnswer = true;
        enter(State.REQUESTED);
        events.add(event(CmEventType.CM_EVENT_TYPE_CONNECT_REQUEST)
                .setListenId(at.id())
                .setParam(from.param())
                .build());
    }

    void onEstablished(Peer known) {
        peer = known;
        CmEvent.Builder event = event(CmEventType.CM_EVENT_TYPE_ESTABLISHED);
        events.add((state == State.CONNECTING ? event.setParam(known.param()) : event).build());
        enter(State.ESTABLISHED);
    }

    void onEnded(Ending ending) {
        boolean established = state == State.ESTABLISHED || state == State.DISCONNECTING;
        if (!established) {
            // As in librdmacm, only a connect that nobody has answered leaves its QP fit for another try.
            boolean unanswered = state == State.RESOLVING
                    || (state == State.CONNECTING
                            && (silent || ending.type() == CmEventType.CM_EVENT_TYPE_UNREACHABLE));
            if (qp != null && !unanswered) {
                qp.flush();
            }
            releaseQp();
        }
        enter(established ? State.DISCONNECTED : State.FAILED);
        handshake = null;
        report(ending);
        releaseIfDone();
    }

    @Override
    public void onFirstPacket() {
        cm.scheduler.execute(() -> {
            if (state == State.ACCEPTING) {
                handshake().onFirstPacket();
            }
        });
    }

    @Override
    public void onLost() {
        qp = null;
        if (!cm.stopped()) {
            end(Ending.connectError(
                    Reason.of(CmCause.QP_LOST, "QP %d was destroyed or reset while it was being connected", qpNumber)));
        }
    }

    /** Ends it from this side, in whatever state. The ending is for one that is not yet established. */
    void end(Ending ifEarly) {
        switch (state) {
            case RESOLVING -> onEnded(ifEarly);
            case CONNECTING, REQUESTED, ACCEPTING -> handshake().abort(ifEarly);
            case ESTABLISHED, DISCONNECTING, DISCONNECTED, FAILED -> {
                if (qp != null) {
                    qp.flush();
                }
                releaseQp();
                if (state == State.ESTABLISHED) {
                    enter(State.DISCONNECTING);
                    handshake().disconnect();
                }
            }
        }
    }

    private void attach(CmQp chosen) {
        chosen.init();
        chosen.qp().watch(this);
        qp = chosen;
        qpNumber = chosen.number();
    }

    private void onResolved(String host, Destination found, int port, CmParam param) {
        if (state != State.RESOLVING) {
            return;
        }
        peer = new Peer(found.address(), port, 0, CmParam.getDefaultInstance());
        String here = network(cm.address());
        String there = network(found.address());
        if (here.equals(there)) {
            handshake = cm.connect(this, host, found, peer, param);
            if (handshake != null) {
                transport = handshake.transport();
                state = State.CONNECTING;
            }
        } else {
            failToResolve(
                    Ending.ENETUNREACH,
                    Reason.of(
                            CmCause.OTHER_NETWORK,
                            "%s is on %s and this node on %s, and frames do not cross between them",
                            host,
                            there,
                            here));
        }
    }

    private static String network(PortAddress port) {
        if (port.linkLayer() == LinkLayer.INFINIBAND) {
            return "InfiniBand";
        }
        return port.vlan() == 0 ? "untagged Ethernet" : "Ethernet VLAN " + port.vlan();
    }

    private void failToResolve(int errno, Reason reason) {
        if (state == State.RESOLVING) {
            onEnded(Ending.addressError(errno, reason));
        }
    }

    private void onTimeout(String host) {
        if (state == State.CONNECTING) {
            handshake().onTimeout();
        } else {
            failToResolve(
                    Ending.ETIMEDOUT,
                    Reason.of(
                            CmCause.CONNECTION_TIMEOUT,
                            "the time for the connect ran out while %s was looked up",
                            host));
        }
    }

    private void enter(State next) {
        if (state == State.REQUESTED) {
            Objects.requireNonNull(listener).onAnswered();
        }
        if (deadline != null) {
            deadline.cancel();
            deadline = null;
        }
        state = next;
    }

    private void report(Ending ending) {
        CmEvent.Builder event = event(ending.type()).setStatus(ending.status());
        if (!ending.privateData().isEmpty()) {
            event.getParamBuilder().setPrivateData(ending.privateData());
        }
        if (ending.reason() != null) {
            event.setReason(cm.incidents.record(incident(ending.reason())));
        }
        if (!silent) {
            events.add(event.build());
        }
    }

    private IncidentRecord.Builder incident(Reason reason) {
        IncidentRecord.Builder incident = reason.toIncident(IncidentKind.INCIDENT_KIND_CONNECTION);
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

    private CmEvent.Builder event(CmEventType type) {
        CmEvent.Builder event =
                CmEvent.newBuilder().setType(type).setCmId(number).setTransport(transport);
        return peer == null
                ? event
                : event.setPeerAddress(peer.ip()).setPeerPort(peer.port()).setPeerQpNum(peer.qpNumber());
    }

    private void releaseIfDone() {
        if (destroyed && handshake == null) {
            cm.releaseId(number);
        }
    }

    private Handshake handshake() {
        return Objects.requireNonNull(handshake);
    }
}
