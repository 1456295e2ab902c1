package io.verbsim.agent.cm;

import io.verbsim.agent.transport.Port;
import io.verbsim.agent.verbs.VerbsCause;
import io.verbsim.runtime.host.Host;
import io.verbsim.runtime.incident.IncidentSink;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.v1.TransportType;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.PortAddress;
import io.verbsim.wire.mad.IpCm;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The connection manager of one node: its ids and its ports. Used only on the node's thread. */
public final class CmNode {

    public static final int MAX_IDS = 16_384;

    public static final int MAX_BACKLOG = 1024;

    /** Stands in for DNS and ARP. */
    public interface Resolver {
        /** Calls one of the two back, in a later task. */
        void resolve(String host, Consumer<Destination> onFound, Consumer<Reason> onFailure);
    }

    /** What connections need to know of the node's device. The ACK delay is a code, as in a REP. */
    public record Device(String name, List<TransportType> transports, int ackDelay) {}

    final Device device;
    final Port port;
    final Scheduler scheduler;
    final IncidentSink incidents;
    final Resolver resolver;

    private final IbCm ib;
    private final @Nullable IwarpCm iwarp;
    private final Ports ports;
    private final Set<Integer> ids = new HashSet<>();
    private int lastId;

    private boolean stopped;

    public CmNode(Device device, Port port, MadPort.Factory gsi, Host host, IncidentSink incidents, Resolver resolver) {
        this.device = device;
        this.port = port;
        this.scheduler = host.scheduler();
        this.incidents = incidents;
        this.resolver = resolver;
        this.ib = new IbCm(this, gsi, host.random());
        this.iwarp = device.transports().contains(TransportType.TRANSPORT_TYPE_IWARP)
                ? new IwarpCm(this, host.random())
                : null;
        this.ports = new Ports(host.random());
    }

    /** The node's port has its addresses. */
    public void linkUp() {
        if (hasInfiniband()) {
            ib.linkUp();
        }
    }

    /** Frees its memory and tells no peer, as when the node is killed. */
    public void close() {
        stopped = true;
        ib.close();
    }

    public boolean stopped() {
        return stopped;
    }

    public Ports ports() {
        return ports;
    }

    public Resolver resolver() {
        return resolver;
    }

    public PortAddress address() {
        return port.address();
    }

    /** Null if the two nodes share a network and a transport. */
    public @Nullable Reason whyUnreachable(String host, Destination to) {
        if (!network(address()).equals(network(to.address()))) {
            return Reason.of(
                    CmCause.OTHER_NETWORK,
                    "%s is on %s and this node on %s, and frames do not cross between them",
                    host,
                    network(to.address()),
                    network(address()));
        }
        if (to.transports().stream().anyMatch(device.transports()::contains)) {
            return null;
        }
        String here = device.name() + " of this node";
        String there = to.device() + " of " + host;
        return Reason.of(
                CmCause.NO_COMMON_TRANSPORT,
                "the %s is strict and speaks only iWARP, which the %s does not",
                hasInfiniband() ? there : here,
                hasInfiniband() ? here : there);
    }

    /** Starts a handshake, on iWARP if both nodes have it, or else ends the id. */
    void connect(CmId id, String host, Destination to, CmParams params, boolean untilTimeOut) {
        int sourcePort = id.sourcePort == 0 ? ports.ephemeral(id.service()).port() : id.sourcePort;
        if (id.service().datagram()) {
            ib.newSidr(id, sourcePort, params);
        } else if (iwarp != null && to.transports().contains(TransportType.TRANSPORT_TYPE_IWARP)) {
            iwarp.connect(id, to.pathMtu(), params);
        } else if (params.privateData().size() > IpCm.PRIVATE_DATA.length()) {
            id.onEnded(Ending.connectError(Reason.of(
                    CmCause.PRIVATE_DATA_TOO_LONG,
                    "%s has no iWARP, and a REQ holds %d bytes of private data, not %d",
                    host,
                    IpCm.PRIVATE_DATA.length(),
                    params.privateData().size())));
        } else {
            ib.newActive(id, to.pathMtu(), sourcePort, params).sendRequest(untilTimeOut);
        }
    }

    boolean full() {
        return ids.size() >= MAX_IDS;
    }

    int takeId() {
        if (full()) {
            throw Refused.noMemory(
                    VerbsCause.LIMIT_EXCEEDED,
                    "the node already has the %d listeners and connections that it may have",
                    MAX_IDS);
        }
        do {
            lastId = lastId % Integer.MAX_VALUE + 1;
        } while (!ids.add(lastId));
        return lastId;
    }

    void releaseId(int id) {
        ids.remove(id);
    }

    private boolean hasInfiniband() {
        return device.transports().contains(TransportType.TRANSPORT_TYPE_INFINIBAND);
    }

    private static String network(PortAddress port) {
        if (port.linkLayer() == LinkLayer.INFINIBAND) {
            return "InfiniBand";
        }
        return port.vlan() == 0 ? "untagged Ethernet" : "Ethernet VLAN " + port.vlan();
    }
}
