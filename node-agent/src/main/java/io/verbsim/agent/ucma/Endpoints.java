package io.verbsim.agent.ucma;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.cm.CmCause;
import io.verbsim.agent.cm.CmId;
import io.verbsim.agent.cm.CmListener;
import io.verbsim.agent.cm.Destination;
import io.verbsim.agent.cm.Ending;
import io.verbsim.agent.cm.Peer;
import io.verbsim.agent.cm.Ports;
import io.verbsim.agent.cm.Service;
import io.verbsim.agent.transport.Port;
import io.verbsim.agent.verbs.Node;
import io.verbsim.agent.verbs.VerbsCause;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.IncidentKind;
import io.verbsim.wire.PortAddress;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The two addresses of an id, and the steps that give it them: bind, resolve the address, and resolve the route. */
final class Endpoints {
    private static final int ENODEV = -19;
    /** The first half of every node's address. */
    private static final int LINK_NETWORK = 0x0a00;

    private static final long RETRY_NS = TimeUnit.MILLISECONDS.toNanos(200);

    private enum State {
        IDLE,
        BOUND,
        RESOLVING,
        RESOLVED,
        ROUTED,
        /** The id listens, or has been made for a request. */
        PASSIVE
    }

    private final Ucma ucma;
    private final Id id;
    private final Service kind;
    private State state = State.IDLE;
    private Address source = Address.NONE;
    private Address target = Address.NONE;
    private Ports.@Nullable Binding binding;
    private @Nullable CmListener listener;
    private @Nullable Destination destination;
    private @Nullable PortAddress peer;
    private @Nullable Boolean ownFamilyOnly;
    private int mtuCode;
    private boolean shared;
    private boolean hasDevice;
    private boolean closed;

    Endpoints(Ucma ucma, Id id, Service kind) {
        this.ucma = ucma;
        this.id = id;
        this.kind = kind;
    }

    /** Those of a request. */
    void onRequest(Service asked, Peer from, int pathMtuCode) {
        state = State.PASSIVE;
        hasDevice = true;
        source = Address.ipv4(own().ipv4(), asked.port());
        target = Address.ipv4(from.address().ipv4(), from.port());
        peer = from.address();
        mtuCode = pathMtuCode;
    }

    /** As RDMA_OPTION_ID_REUSEADDR. */
    void share(boolean on) {
        require(on ? listener == null : state == State.IDLE, "has been bound");
        shared = on;
        if (binding != null) {
            binding.share();
        }
    }

    /** As RDMA_OPTION_ID_AFONLY. Once the id is bound, it is too late to matter. */
    void ownFamilyOnly(boolean on) {
        require(state == State.IDLE || state == State.BOUND, "listens or has a destination");
        ownFamilyOnly = on;
    }

    void bind(Address address) {
        require(state == State.IDLE, "has been bound");
        if (!address.isAny() && !address.is(own())) {
            throw Refused.withErrno(
                    Ports.EADDRNOTAVAIL,
                    Reason.of(
                            CmCause.FOREIGN_ADDRESS,
                            "%s is not this node's address, which is %s",
                            address.host(),
                            Address.ipv4(own().ipv4(), 0).host()));
        }
        boolean ipv4 = address.family() == Address.AF_INET;
        Ports.Families families = ipv4 ? Ports.Families.IPV4 : Ports.Families.IPV6;
        binding = ucma.cm
                .ports()
                .bind(
                        kind.at(address.port()),
                        Objects.requireNonNullElse(ownFamilyOnly, ipv4) ? families : Ports.Families.BOTH,
                        address.isAny(),
                        shared);
        source = address.at(binding.service().port());
        hasDevice = !address.isAny();
        state = State.BOUND;
    }

    /** A second call changes the backlog. */
    void listen(int backlog) {
        if (listener != null) {
            listener.backlog(backlog);
            return;
        }
        if (state == State.IDLE) {
            bind(Address.ipv4(0, 0));
        }
        require(state == State.BOUND, "has a destination");
        CmListener taking = new CmListener(source.port(), backlog, id::onRequest);
        ucma.cm.ports().listen(Objects.requireNonNull(binding), taking);
        listener = taking;
        state = State.PASSIVE;
    }

    void resolve(Address from, Address to, long timeoutNs) {
        if (state == State.IDLE) {
            bind(from.family() == 0 ? to.any() : from);
        }
        require(state == State.BOUND, "listens or has a destination");
        if (source.family() != to.family()) {
            throw Refused.invalid(VerbsCause.BAD_VALUE, "the source and the destination are of different families");
        }
        target = to;
        state = State.RESOLVING;
        if (to.ip().isMulticast()) {
            onResolved();
        } else {
            lookUp(ucma.scheduler.nowNs() + timeoutNs);
        }
    }

    void resolveRoute() {
        require(state == State.RESOLVED, "has no resolved address, or has a route already");
        state = State.ROUTED;
        id.report(Event.Type.ROUTE_RESOLVED);
    }

    /** Gives a connection its destination. */
    void aim(CmId connection) {
        require(state == State.ROUTED && destination != null, "has no route to a node");
        connection.aimAt(Objects.requireNonNull(destination), kind.at(target.port()), source.port());
    }

    boolean listens() {
        return listener != null;
    }

    void requireDevice() {
        require(hasDevice, "has no device yet: bind it to the node's address, or resolve an address");
    }

    void requireJoinable() {
        requireDevice();
        require(
                state == State.BOUND || state == State.RESOLVED,
                "must be bound or have a resolved address, and no route");
    }

    /** Writes an rdma_ucm_query_route_resp. */
    void query(ByteBuf out, int trafficClass) {
        out.writeLong(hasDevice ? own().guid() : 0);
        if (hasDevice) {
            Structs.paths(out, own(), Objects.requireNonNullElse(peer, own()), mtuCode, trafficClass);
        } else {
            Structs.noPaths(out);
        }
        source.write(out);
        target.write(out);
        boolean routed = mtuCode != 0 && state != State.RESOLVED;
        int unknownDeviceIndex = -1;
        out.writeIntLE(routed ? 1 : 0)
                .writeIntLE(hasDevice ? Node.PORT_NUMBER : 0)
                .writeIntLE(unknownDeviceIndex)
                .writeIntLE(0);
    }

    void close() {
        closed = true;
        if (binding != null) {
            ucma.cm.ports().release(binding);
        }
    }

    /** Like ARP, it keeps asking for an address on the nodes' network until the time is up. Any other has no device. */
    private void lookUp(long deadlineNs) {
        Address asked = target.isAny() ? Address.ipv4(own().ipv4(), 0) : target;
        if (asked.family() != Address.AF_INET || asked.ip().ipv4() >>> Short.SIZE != LINK_NETWORK) {
            fail(
                    ENODEV,
                    Reason.of(
                            CmCause.OTHER_NETWORK,
                            "%s is not on the nodes' network; name a node, or its address in 10.0.0.0/16",
                            asked.host()));
        } else if (!closed) {
            ucma.cm
                    .resolver()
                    .resolve(asked.host(), found -> onFound(found, deadlineNs), reason -> retry(reason, deadlineNs));
        }
    }

    private void onFound(Destination found, long deadlineNs) {
        Reason obstacle = ucma.cm.whyUnreachable(found.name(), found);
        if (!found.silence().isEmpty()) {
            retry(Reason.of(CmCause.HOST_DOWN, "%s does not answer: %s", found.name(), found.silence()), deadlineNs);
        } else if (obstacle != null) {
            fail(Ending.ENETUNREACH, obstacle);
        } else {
            destination = found;
            peer = found.address();
            mtuCode = Port.mtuCode(found.pathMtu()).getNumber();
            onResolved();
        }
    }

    private void onResolved() {
        if (source.isAny() && source.family() == Address.AF_INET) {
            source = Address.ipv4(target.isAny() ? target.ip().ipv4() : own().ipv4(), source.port());
        }
        hasDevice = true;
        state = State.RESOLVED;
        id.report(Event.Type.ADDR_RESOLVED);
    }

    private void retry(Reason reason, long deadlineNs) {
        long leftNs = deadlineNs - ucma.scheduler.nowNs();
        if (leftNs > 0) {
            ucma.scheduler.schedule(Math.min(leftNs, RETRY_NS), () -> lookUp(deadlineNs));
        } else {
            fail(Ending.ETIMEDOUT, reason);
        }
    }

    private void fail(int errno, Reason reason) {
        if (!closed) {
            state = State.BOUND;
            ucma.node
                    .incidents()
                    .record(id.caller()
                            .sign(reason.toIncident(IncidentKind.INCIDENT_KIND_CONNECTION))
                            .setOperation("rdma_resolve_addr"));
            id.report(Event.Type.ADDR_ERROR, errno, Unpooled.EMPTY_BUFFER);
        }
    }

    private PortAddress own() {
        return ucma.cm.address();
    }

    private static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw Refused.invalid(CmCause.CONNECTION_STATE, "the id %s", otherwise);
        }
    }
}
