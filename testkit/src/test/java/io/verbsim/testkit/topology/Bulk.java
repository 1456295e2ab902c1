package io.verbsim.testkit.topology;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.sdk.Access;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.Connection;
import io.verbsim.sdk.ConnectionOptions;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.Counters;
import io.verbsim.sdk.Listener;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.TransportType;
import io.verbsim.testkit.Peer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Stream;

/** Two connected RC QPs, each with a region of the same size. That of the first is full of seeded bytes. */
record Bulk(Peer from, Peer to, MemoryRegion source, MemoryRegion target) {
    static final Duration PATIENCE = Duration.ofSeconds(60);

    static Bulk between(Context a, Context b, int length) {
        Peer to = Peer.rc(b);
        return of(Peer.rc(a).connect(to), to, length);
    }

    static Bulk byConnectionManager(Context a, Context b, int length) {
        Peer from = Peer.rc(a);
        Peer to = Peer.rc(b);
        try (Listener listener = b.listen(0)) {
            Connection active = from.qp().startConnect(b.node(), listener.port(), ConnectionOptions.defaults());
            listener.await(PATIENCE).accept(to.qp(), ConnectionOptions.defaults());
            active.awaitEstablished();
        }
        return of(from, to, length);
    }

    static Bulk of(Peer from, Peer to, int length) {

        MemoryRegion source = region(from, length);
        source.buffer().write(0, content(length));
        return new Bulk(from, to, source, region(to, length));
    }

    /** One counter of a node or of its port. */
    static long counter(Cluster cluster, String node, String name) {
        return cluster.counters(node).stream()
                .filter(group ->
                        group.scope() != Counters.Scope.LINK && group.values().containsKey(name))
                .map(group -> group.values().get(name))
                .findFirst()
                .orElseThrow();
    }

    /** The frames that have left a station on a link. */
    static long packets(Cluster cluster, String link, String sender) {
        return cluster.counters().stream()
                .filter(group -> group.name().equals(link) && group.from().equals(Optional.of(sender)))
                .map(group -> group.values().get("port_xmit_packets"))
                .findFirst()
                .orElseThrow();
    }

    Bulk write() {
        from.qp().post(SendRequest.write(source.sge(), target.remote(0)));
        return this;
    }

    Completion awaitWrite() {
        Completion done = from.cq().await(PATIENCE);
        // An iWARP write completes when it is sent, and only a later read shows that it has landed.
        if (Stream.of(from, to)
                .allMatch(end -> end.context().device().transports().contains(TransportType.IWARP))) {
            assertThat(from.run(SendRequest.read(from.memory().sge(0, 1), target.remote(0)))
                            .ok())
                    .isTrue();
        }
        return intact(done);
    }

    /** The second QP fetches what the first would write. */
    Bulk read() {
        to.qp().post(SendRequest.read(target.sge(), source.remote(0)));
        return this;
    }

    Completion awaitRead() {
        return intact(to.cq().await(PATIENCE));
    }

    private Completion intact(Completion done) {
        assertThat(done.ok()).as("%s", done).isTrue();
        assertThat(Arrays.mismatch(target.buffer().read(), content((int) target.length())))
                .as("the first wrong byte")
                .isEqualTo(-1);
        return done;
    }

    private static byte[] content(int length) {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        return bytes;
    }

    private static MemoryRegion region(Peer peer, int length) {
        return peer.pd()
                .register(peer.context().allocate(length), Access.LOCAL_WRITE, Access.REMOTE_WRITE, Access.REMOTE_READ);
    }
}
