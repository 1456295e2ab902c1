package io.verbsim.testkit.fault;

import static io.verbsim.sdk.Access.LOCAL_WRITE;
import static io.verbsim.sdk.Access.REMOTE_READ;
import static io.verbsim.sdk.Access.REMOTE_WRITE;

import io.verbsim.sdk.CompletionQueue;
import io.verbsim.sdk.Connection;
import io.verbsim.sdk.ConnectionOptions;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.Faults;
import io.verbsim.sdk.Incident;
import io.verbsim.sdk.Listener;
import io.verbsim.sdk.ProtectionDomain;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.SendRequest;
import io.verbsim.testkit.NodeSpec;
import io.verbsim.testkit.Peer;
import io.verbsim.testkit.TestCluster;
import java.util.List;

/** An RC connection from node-a to node-b, or an iWARP one. */
final class Pair implements AutoCloseable {
    static final String IWARP = "iwarp";
    static final int PORT = 7174;

    final TestCluster cluster;
    final Faults faults;
    final Peer a;
    final Peer b;

    /** Not yet connected. */
    Pair(TestCluster cluster) {
        this.cluster = cluster;
        faults = cluster.client().faults();
        a = end("node-a");
        b = end("node-b");
    }

    /** In virtual time, between two of a device or over {@link #IWARP}. */
    static Pair of(String kind) {
        return of(kind, QpAttributes.none(), true);
    }

    static Pair of(String kind, QpAttributes attributes, boolean virtualTime) {
        Pair pair = unconnected(kind, virtualTime);
        if (kind.equals(IWARP)) {
            pair.connectByManager();
        } else {
            QueuePair.connect(pair.a.qp(), pair.b.qp(), attributes);
        }
        return pair;
    }

    static Pair unconnected(String kind, boolean virtualTime) {
        return new Pair(TestCluster.builder()
                .nodes(2, NodeSpec.of(kind.equals(IWARP) ? "cxgb3" : kind))
                .virtualTime(virtualTime)
                .seed(1)
                .start());
    }

    Connection connectByManager() {
        return connectByManager(a, b);
    }

    static Connection connectByManager(Peer a, Peer b) {
        try (Listener listener = b.context().listen(PORT)) {
            Connection active = a.qp().startConnect(b.context().node(), PORT, ConnectionOptions.defaults());
            listener.await(Peer.SOON).accept(b.qp());
            active.awaitEstablished();
            return active;
        }
    }

    Peer end(String node) {
        Context context = cluster.open(node);
        ProtectionDomain pd = context.allocPd();
        CompletionQueue cq = context.createCq(64);
        return new Peer(
                context,
                pd,
                cq,
                pd.createQp(QueuePair.Type.RC, cq),
                pd.register(context.allocate(64 << 10), LOCAL_WRITE, REMOTE_WRITE, REMOTE_READ));
    }

    /** A read of 8 bytes, which on iWARP too completes only once the peer has answered. */
    SendRequest read() {
        return SendRequest.read(a.memory().sge(0, 8), b.memory().remote(0));
    }

    List<Incident> incidents(String code) {
        return cluster.client().incidents().stream()
                .filter(incident -> incident.code().equals(code))
                .toList();
    }

    long counter(String node, String name) {
        return cluster.client().counters(node).stream()
                .mapToLong(group -> group.values().getOrDefault(name, 0L))
                .sum();
    }

    @Override
    public void close() {
        cluster.close();
    }
}
