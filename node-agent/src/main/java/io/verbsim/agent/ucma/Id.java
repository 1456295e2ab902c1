package io.verbsim.agent.ucma;

import com.google.protobuf.ByteString;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.cm.CmCause;
import io.verbsim.agent.cm.CmId;
import io.verbsim.agent.cm.CmParams;
import io.verbsim.agent.cm.Ending;
import io.verbsim.agent.cm.Peer;
import io.verbsim.agent.cm.QpAttributes;
import io.verbsim.agent.cm.Service;
import io.verbsim.agent.cm.Waiting;
import io.verbsim.agent.verbs.Checks;
import io.verbsim.agent.verbs.HeapCost;
import io.verbsim.agent.verbs.VerbsCause;
import io.verbsim.runtime.incident.Caller;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.incident.Words;
import io.verbsim.runtime.time.Timer;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.QpState;
import io.verbsim.wire.mad.IpCm;
import io.verbsim.wire.mad.Rej;
import io.verbsim.wire.mad.Rep;
import io.verbsim.wire.mad.SidrRep;
import io.verbsim.wire.mad.SidrReq;
import io.verbsim.wire.mad.Span;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A program's rdma_cm_id. The library moves its QP, by the attributes that it asks for. */
final class Id implements CmId.Handler {
    private static final int EISCONN = 106;
    private static final int MAX_RETRIES = 7;
    private static final long LONG_WAIT_NS = TimeUnit.MILLISECONDS.toNanos(500);
    private static final long TIMEOUT_UNIT_NS = 4096;

    final int handle;
    final Service kind;
    final Endpoints endpoints;
    final Set<Event> unread = new LinkedHashSet<>();

    /** The program's pointer to the id. That of a request is zero until it is accepted, and it gets no events till then. */
    long uid;

    int eventsRead;
    int trafficClass;
    OptionalInt ackTimeout = OptionalInt.empty();

    private final Ucma ucma;
    private final CmId connection;
    private final Set<Group> groups = new LinkedHashSet<>();
    private final Timer timeWait;
    private Channel channel;
    /** What this end has put into its REQ or its REP. */
    private @Nullable CmParams own;

    private boolean passive;
    private boolean destroyed;

    Id(Ucma ucma, Channel channel, Service kind, CmId connection) {
        this.ucma = ucma;
        this.channel = channel;
        this.kind = kind;
        this.connection = connection;
        handle = connection.number();
        endpoints = new Endpoints(ucma, this, kind);
        timeWait = new Timer(ucma.scheduler, () -> report(Event.Type.TIMEWAIT_EXIT));
        connection.handleWith(this);
        connection.belongTo(channel.caller);
        channel.ids.put(handle, this);
    }

    void connect(ConnParam given) {
        requireFit(given.privateData(), kind.datagram() ? SidrReq.PRIVATE_DATA : IpCm.PRIVATE_DATA);
        endpoints.aim(connection);
        connection.useQp(given.qpNumber(), given.usesSrq(), null);
        own = terms(given);
        connection.connect(own, /* untilTimeOut= */ false);
    }

    void accept(ConnParam given, long pointer) {
        requireFit(given.privateData(), kind.datagram() ? SidrRep.PRIVATE_DATA : Rep.PRIVATE_DATA);
        if (connection.state() == CmId.State.REQ_RECEIVED) {
            connection.useQp(given.qpNumber(), given.usesSrq(), null);
            own = terms(given);
        }
        connection.accept(terms(given));
        uid = pointer;
    }

    /** Answers a CONNECT_RESPONSE. */
    void establish() {
        connection.establish();
    }

    void reject(int reason, ByteString privateData) {
        requireFit(privateData, kind.datagram() ? SidrRep.PRIVATE_DATA : Rej.PRIVATE_DATA);
        connection.reject(reason, privateData);
    }

    /** Once a handshake has begun this never fails, and does nothing unless there is a connection to end. */
    void disconnect() {
        CmId.State state = connection.state();
        if (own == null && !passive) {
            throw Refused.invalid(CmCause.CONNECTION_STATE, "the id has never been connected");
        }
        if (state == CmId.State.ESTABLISHED || state == CmId.State.DREQ_RECEIVED) {
            connection.disconnect();
            enterTimeWaitIfClosed();
        }
    }

    void notifyFirstPacket() {
        if (connection.state() == CmId.State.ESTABLISHED) {
            throw Refused.withErrno(
                    EISCONN, new Reason(CmCause.CONNECTION_STATE, "the connection is established already"));
        }
        if (connection.state() != CmId.State.REP_SENT) {
            throw Refused.invalid(CmCause.CONNECTION_STATE, "the id does not wait for an RTU");
        }
        connection.notifyFirstPacket();
    }

    ByteBuf qpAttributes(int state) {
        endpoints.requireDevice();
        if (kind.datagram()) {
            return QpStep.initDatagram(state, kind.qkey());
        }
        if (own == null && !passive) {
            return QpStep.init(state, 0);
        }
        if (connection.state() == CmId.State.REQ_SENT && state == QpState.QP_STATE_INIT_VALUE) {
            return QpStep.init(
                    state, QpAttributes.accessFlags(Objects.requireNonNull(own).responderResources()));
        }
        QpAttributes attributes = connection
                .qpAttributes()
                .orElseThrow(() -> Refused.invalid(
                        CmCause.CONNECTION_STATE,
                        "the connection is in %s, and has no attributes for its QP",
                        connection.state()));
        CmParams granted = passive ? own : null;
        int served = granted == null ? attributes.rtr().maxDestRdAtomic() : granted.responderResources();
        return switch (state) {
            case QpState.QP_STATE_INIT_VALUE -> QpStep.init(state, QpAttributes.accessFlags(served));
            case QpState.QP_STATE_RTR_VALUE -> QpStep.readyToReceive(attributes.rtr(), served);
            case QpState.QP_STATE_RTS_VALUE ->
                QpStep.readyToSend(
                        attributes.rts(),
                        granted == null ? attributes.rts().maxRdAtomic() : granted.initiatorDepth(),
                        ackTimeout.orElse(attributes.rts().timeout()));
            default ->
                throw Refused.invalid(VerbsCause.BAD_VALUE, "qp_state is %d, and must be INIT, RTR or RTS", state);
        };
    }

    Group join(Address address, long pointer) {
        endpoints.requireJoinable();
        if (!kind.datagram()) {
            throw Refused.invalid(VerbsCause.BAD_VALUE, "only an id for a UD QP can join a multicast group");
        }
        Group group = new Group(ucma.nextGroup(), this, address, kind.space(), ucma.cm.address());
        channel.heap.take(HeapCost.CM_ID, "member of a multicast group");
        groups.add(group);
        channel.groups.put(group.handle, group);
        Event event = new Event(
                this,
                pointer,
                group.handle,
                Event.Type.MULTICAST_JOIN,
                0,
                Structs.datagram(Group.QP_NUMBER, kind.qkey(), group.route, trafficClass, ByteString.EMPTY));
        event.group = group;
        channel.add(event);
        return group;
    }

    void leave(Group group) {
        List.copyOf(unread).stream().filter(event -> event.group == group).forEach(channel::remove);
        groups.remove(group);
        channel.groups.remove(group.handle);
        channel.heap.give(HeapCost.CM_ID);
    }

    /** Its unread events go with it, and so do the requests that they tell of. */
    void moveTo(Channel other) {
        List<Event> events = List.copyOf(unread);
        events.forEach(channel::remove);
        long bytes = (1L + groups.size()) * HeapCost.CM_ID;
        channel.heap.give(bytes);
        channel.ids.remove(handle);
        groups.forEach(
                group -> other.groups.put(group.handle, Objects.requireNonNull(channel.groups.remove(group.handle))));
        channel = other;
        channel.ids.put(handle, this);
        channel.heap.takeOver(bytes);
        for (Event event : events) {
            channel.add(event);
            if (event.request != null) {
                event.request.moveTo(other);
            }
        }
    }

    /** Rejects the requests that the program has not read. */
    void destroy() {
        if (destroyed) {
            return;
        }
        destroyed = true;
        for (Event event : List.copyOf(unread)) {
            channel.remove(event);
            if (event.request != null) {
                event.request.destroy();
            }
        }
        List.copyOf(groups).forEach(this::leave);
        channel.ids.remove(handle);
        channel.heap.give(HeapCost.CM_ID);
        timeWait.close();
        endpoints.close();
        if (!ucma.cm.stopped()) {
            connection.destroy();
        }
    }

    Optional<IncidentRecord> waiting() {
        return Waiting.of(connection, ucma.scheduler.nowNs() - LONG_WAIT_NS);
    }

    Caller caller() {
        return channel.caller;
    }

    void onRead() {
        connection.leaveBacklog();
    }

    /** On a listener. */
    void onRequest(CmId asking) {
        Peer from = asking.peer().orElseThrow();
        channel.heap.takeOver(HeapCost.CM_ID);
        Id request = new Id(ucma, channel, kind, asking);
        request.passive = true;
        request.trafficClass = from.params().trafficClass();
        request.endpoints.onRequest(
                asking.service(),
                from,
                asking.qpAttributes().map(terms -> terms.rtr().pathMtuCode()).orElse(0));
        Event event = new Event(
                this,
                uid,
                request.handle,
                Event.Type.CONNECT_REQUEST,
                0,
                kind.datagram()
                        ? Structs.onlyPrivateData(true, from.params().privateData())
                        : Structs.connection(from));
        event.request = request;
        channel.add(event);
    }

    @Override
    public void onConnectResponse(Peer replier) {
        report(Event.Type.CONNECT_RESPONSE, 0, Structs.connection(replier));
    }

    /** At the active end of a connection the library makes this event itself. */
    @Override
    public void onEstablished() {
        Peer peer = connection.peer().orElseThrow();
        if (kind.datagram()) {
            report(
                    Event.Type.ESTABLISHED,
                    0,
                    Structs.datagram(
                            peer.qpNumber(),
                            kind.qkey(),
                            peer.route(),
                            trafficClass,
                            peer.params().privateData()));
        } else if (passive) {
            report(Event.Type.ESTABLISHED);
        }
    }

    @Override
    public void onEnded(Ending ending, @Nullable IncidentRecord reason) {
        Event.Type type = Event.Type.valueOf(Words.name(ending.type()));
        report(type, ending.status(), Structs.onlyPrivateData(kind.datagram(), ending.privateData()));
        if (type == Event.Type.DISCONNECTED) {
            enterTimeWaitIfClosed();
        }
    }

    void report(Event.Type type) {
        report(type, 0, Unpooled.EMPTY_BUFFER);
    }

    void report(Event.Type type, int status, ByteBuf parameters) {
        if (uid != 0 && !destroyed) {
            channel.add(new Event(this, uid, handle, type, status, parameters));
        }
    }

    private void enterTimeWaitIfClosed() {
        if (connection.state() == CmId.State.CLOSED) {
            timeWait.start(TIMEOUT_UNIT_NS << Objects.requireNonNull(own).ackTimeout());
        }
    }

    private CmParams terms(ConnParam given) {
        return new CmParams(
                given.privateData(),
                given.responderResources(),
                given.initiatorDepth(),
                Math.min(given.retryCount(), MAX_RETRIES),
                Math.min(given.rnrRetryCount(), MAX_RETRIES),
                ackTimeout.orElse(Structs.PACKET_LIFE_TIME + 1),
                trafficClass,
                given.flowControl());
    }

    private static void requireFit(ByteString privateData, Span room) {
        Checks.atMost("private_data_len", privateData.size(), room.length());
    }
}
