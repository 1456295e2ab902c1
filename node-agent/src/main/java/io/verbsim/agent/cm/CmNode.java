package io.verbsim.agent.cm;

import io.verbsim.agent.verbs.Context;
import io.verbsim.agent.verbs.Node;
import io.verbsim.agent.verbs.VerbsCause;
import io.verbsim.runtime.host.Host;
import io.verbsim.runtime.incident.IncidentSink;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.v1.CmParam;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.TransportType;
import io.verbsim.wire.PortAddress;
import io.verbsim.wire.mad.IpCm;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The connection manager of one node: its ids and its ports. Used only on the node's thread. */
public final class CmNode {
    /** It is less than the ephemeral ports, so one of those is always free. */
    static final int MAX_IDS = 16_384;

    private static final int FIRST_EPHEMERAL_PORT = 32_768;
    private static final int LAST_EPHEMERAL_PORT = 60_999;

    /** Stands in for DNS and ARP. */
    public interface Resolver {
        /** Calls one of the two back, in a later task. */
        void resolve(String host, Consumer<Destination> onFound, Consumer<Reason> onFailure);
    }

    final Node node;
    final Scheduler scheduler;
    final IncidentSink incidents;
    final Resolver resolver;

    private final IbCm ib;
    private final @Nullable IwarpCm iwarp;
    private final Map<Integer, CmListener> listeners = new HashMap<>();
    private final Set<Integer> ids = new HashSet<>();
    private int lastId;
    private int lastPort;
    private boolean stopped;

    public CmNode(Node node, Host host, IncidentSink incidents, Resolver resolver) {
        this.node = node;
        this.scheduler = host.scheduler();
        this.incidents = incidents;
        this.resolver = resolver;
        this.ib = new IbCm(this, host.random());
        this.iwarp = node.runs(TransportType.TRANSPORT_TYPE_IWARP) ? new IwarpCm(this, host.random()) : null;
        this.lastPort = host.random().nextInt(FIRST_EPHEMERAL_PORT, LAST_EPHEMERAL_PORT);
    }

    public CmVerbs open(Context context) {
        return new CmVerbs(this, context);
    }

    /** The node's port has its addresses. */
    public void linkUp() {
        if (node.runs(TransportType.TRANSPORT_TYPE_INFINIBAND)) {
            ib.linkUp();
        }
    }

    /** Frees its memory and tells no peer, as when the node is killed. */
    public void close() {
        stopped = true;
        ib.close();
    }

    boolean stopped() {
        return stopped;
    }

    PortAddress address() {
        return node.port().address();
    }

    /** Starts a handshake on the transport that both nodes have, or else ends the id and returns null. */
    @Nullable
    Handshake connect(CmId id, String host, Destination to, Peer peer, CmParam param) {
        if (iwarp != null && to.transports().contains(TransportType.TRANSPORT_TYPE_IWARP)) {
            return iwarp.connect(id, peer, to.pathMtu(), param);
        }
        boolean here = node.runs(TransportType.TRANSPORT_TYPE_INFINIBAND);
        String device = node.queryDevice().getDevice();
        if (!here || !to.transports().contains(TransportType.TRANSPORT_TYPE_INFINIBAND)) {
            id.onEnded(Ending.addressError(
                    Ending.ENETUNREACH,
                    Reason.of(
                            CmCause.NO_COMMON_TRANSPORT,
                            "the %s of %s is strict and speaks only iWARP, which the %s of %s does not",
                            here ? to.device() : device,
                            here ? host : "this node",
                            here ? device : to.device(),
                            here ? "this node" : host)));
        } else if (param.getPrivateData().size() > IpCm.PRIVATE_DATA.length()) {
            id.onEnded(Ending.connectError(Reason.of(
                    CmCause.PRIVATE_DATA_TOO_LONG,
                    "%s has no iWARP, and a REQ holds %d bytes of private data, not %d",
                    host,
                    IpCm.PRIVATE_DATA.length(),
                    param.getPrivateData().size())));
        } else {
            return ib.connect(id, peer, to.pathMtu(), ephemeralPort(), param);
        }
        return null;
    }

    boolean full() {
        return ids.size() >= MAX_IDS;
    }

    void requireRoom() {
        if (full()) {
            throw Refused.noMemory(
                    VerbsCause.LIMIT_EXCEEDED,
                    "the node already has the %d listeners and connections that it may have",
                    MAX_IDS);
        }
    }

    int takeId() {
        do {
            lastId = lastId % Integer.MAX_VALUE + 1;
        } while (!ids.add(lastId));
        return lastId;
    }

    void releaseId(int id) {
        ids.remove(id);
    }

    CmListener listen(CmVerbs owner, int port, int backlog) {
        requireRoom();
        if (listeners.containsKey(port)) {
            throw Refused.of(
                    ErrorNumber.ERROR_NUMBER_EADDRINUSE,
                    Reason.of(CmCause.PORT_IN_USE, "the node already has a listener at port %d", port));
        }
        CmListener listener = new CmListener(owner, takeId(), port == 0 ? ephemeralPort() : port, backlog);
        listeners.put(listener.port(), listener);
        return listener;
    }

    @Nullable
    CmListener listener(int port) {
        return listeners.get(port);
    }

    void remove(CmListener listener) {
        listeners.remove(listener.port());
        releaseId(listener.id());
    }

    private int ephemeralPort() {
        do {
            lastPort = lastPort == LAST_EPHEMERAL_PORT ? FIRST_EPHEMERAL_PORT : lastPort + 1;
        } while (listeners.containsKey(lastPort));
        return lastPort;
    }
}
