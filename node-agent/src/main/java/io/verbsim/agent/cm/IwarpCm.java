package io.verbsim.agent.cm;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.verbsim.agent.transport.iwarp.MpaTerms;
import io.verbsim.agent.transport.iwarp.tcp.Endpoints;
import io.verbsim.agent.transport.iwarp.tcp.TcpConnection;
import io.verbsim.agent.transport.iwarp.tcp.TcpStack;
import io.verbsim.agent.transport.iwarp.tcp.TcpUser;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.v1.IncidentKind;
import io.verbsim.wire.PortAddress;
import io.verbsim.wire.mad.Rej;
import java.util.Objects;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** The iWARP connection manager of a node. Its listeners' ports are TCP ports too. */
final class IwarpCm implements TcpStack.Acceptor {
    final CmNode cm;
    private final TcpStack tcp;

    /** The ports of connections whose MPA requests are still to come. Each has a place in its listener's backlog. */
    private final Multiset<Integer> starting = HashMultiset.create();

    IwarpCm(CmNode cm, RandomGenerator random) {
        this.cm = cm;
        this.tcp = new TcpStack(cm.port, random, this);
    }

    void connect(CmId id, int pathMtu, CmParams params) {
        Peer peer = id.peer().orElseThrow();
        TcpConnection connection = tcp.create(peer.address().ipv4(), peer.port());
        if (connection == null) {
            id.onEnded(Ending.connectError(TcpStack.full()));
        } else {
            connection.fitInto(pathMtu);
            // The ready-to-receive message is a read, so there must be room for one.
            int ord = Math.max(1, params.initiatorDepth());
            MpaTerms request = new MpaTerms(params.responderResources(), ord, params.privateData());
            new IwarpConnection(this, connection, peer, request).open(id);
        }
    }

    @Override
    public boolean listens(int port) {
        return cm.ports().listener(Service.tcp(port)) != null;
    }

    @Override
    public @Nullable TcpUser accept(TcpConnection connection) {
        Endpoints ends = connection.endpoints();
        CmListener listener = Objects.requireNonNull(cm.ports().listener(Service.tcp(ends.localPort())));
        if (starting.count(ends.localPort()) >= listener.room()) {
            record(IncidentKind.INCIDENT_KIND_DROP, ends, listener.backlogFull("SYN", ends.peer()));
            return null;
        }
        starting.add(ends.localPort());
        PortAddress from =
                PortAddress.ethernet(0, ends.peerAddress(), cm.address().vlan());
        return new IwarpConnection(this, connection, new Peer(from, ends.peerPort(), 0, CmParams.NONE), null).startup;
    }

    /** Returns the listener that takes an MPA request, or records why none can and returns null. */
    @Nullable
    CmListener onRequest(Endpoints ends) {
        CmListener listener = cm.ports().listener(Service.tcp(ends.localPort()));
        if (listener == null) {
            onNoRequest(ends, Reason.of(CmCause.NO_LISTENER, "the listener at port %d has gone", ends.localPort()));
        } else if (listener.room() <= 0) {
            onNoRequest(ends, listener.backlogFull("request", ends.peer()));
        } else if (cm.full()) {
            onNoRequest(ends, new Reason(CmCause.REJECTED_BY_CM, IbRejects.meaning(Rej.NO_RESOURCES)));
        } else {
            starting.remove(ends.localPort());
            return listener;
        }
        return null;
    }

    /** A connection has ended before any application heard of it. */
    void onNoRequest(Endpoints ends, Reason reason) {
        starting.remove(ends.localPort());
        record(IncidentKind.INCIDENT_KIND_CONNECTION, ends, reason);
    }

    private void record(IncidentKind kind, Endpoints ends, Reason reason) {
        cm.incidents.record(ends.describe(reason.toIncident(kind)));
    }
}
