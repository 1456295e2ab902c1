package io.verbsim.agent.cm;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.verbsim.agent.transport.iwarp.tcp.Endpoints;
import io.verbsim.agent.transport.iwarp.tcp.TcpConnection;
import io.verbsim.agent.transport.iwarp.tcp.TcpStack;
import io.verbsim.agent.transport.iwarp.tcp.TcpUser;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.v1.CmParam;
import io.verbsim.v1.IncidentKind;
import io.verbsim.wire.mad.Rej;
import java.util.Objects;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** The iWARP connection manager of a node. Its listeners' ports are TCP ports too. */
final class IwarpCm implements TcpStack.Acceptor {
    /** What the application may send with a connect, an accept or a reject. */
    static final int MAX_PRIVATE_DATA = 256;

    final CmNode cm;
    private final TcpStack tcp;

    /** The ports of connections whose MPA requests are still to come. Each has a place in its listener's backlog. */
    private final Multiset<Integer> starting = HashMultiset.create();

    IwarpCm(CmNode cm, RandomGenerator random) {
        this.cm = cm;
        this.tcp = new TcpStack(cm.node.port(), random, this);
    }

    /** Ends the id and returns null if TCP has no room for another connection. */
    @Nullable
    Handshake connect(CmId id, Peer peer, int pathMtu, CmParam param) {
        TcpConnection connection = tcp.create(peer.address().ipv4(), peer.port());
        if (connection == null) {
            id.onEnded(Ending.connectError(TcpStack.full()));
            return null;
        }
        connection.fitInto(pathMtu);
        return IwarpConnection.active(this, connection, id, peer, param);
    }

    @Override
    public boolean listens(int port) {
        return cm.listener(port) != null;
    }

    @Override
    public @Nullable TcpUser accept(TcpConnection connection) {
        Endpoints ends = connection.endpoints();
        CmListener listener = Objects.requireNonNull(cm.listener(ends.localPort()));
        if (starting.count(ends.localPort()) >= listener.room()) {
            record(IncidentKind.INCIDENT_KIND_DROP, ends, backlogFull(listener, "SYN", ends));
            return null;
        }
        starting.add(ends.localPort());
        return IwarpConnection.passive(this, connection);
    }

    /** Returns who is to hear of a request that has come, or null, having recorded why, if nobody can. */
    @Nullable
    CmListener onRequest(Endpoints ends) {
        CmListener listener = cm.listener(ends.localPort());
        if (listener == null) {
            onNoRequest(ends, Reason.of(CmCause.NO_LISTENER, "the listener at port %d has gone", ends.localPort()));
        } else if (listener.full()) {
            onNoRequest(ends, backlogFull(listener, "request", ends));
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

    private static Reason backlogFull(CmListener listener, String what, Endpoints ends) {
        return Reason.of(
                CmCause.BACKLOG_FULL,
                "a %s from %s found the backlog of %d at port %d full",
                what,
                ends.peer(),
                listener.backlog(),
                listener.port());
    }

    private void record(IncidentKind kind, Endpoints ends, Reason reason) {
        cm.incidents.record(ends.describe(reason.toIncident(kind)));
    }
}
