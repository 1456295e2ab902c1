package io.verbsim.testkit.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbsim.sdk.AddressVector;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.Fault;
import io.verbsim.sdk.FaultSpec;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.RefusedException;
import io.verbsim.sdk.Route;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.Topology;
import io.verbsim.testkit.NodeSpec;
import io.verbsim.testkit.Peer;
import io.verbsim.testkit.TestCluster;
import io.verbsim.testkit.WithCluster;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@WithCluster(virtualTime = true, seed = 1, fabricFile = RoutingTest.LEAF_SPINE)
final class RoutingTest {
    static final String LEAF_SPINE = "../examples/fabrics/leaf-spine.yaml";
    private static final List<String> SPINES = List.of("spine-1", "spine-2");

    @Test
    void routeListsOnlyTheShortestPaths(Cluster cluster) {
        Route across = cluster.route("node-a", "node-c");

        assertThat(across.paths())
                .map(Route.Path::toString)
                .containsExactly(
                        "node-a > leaf-1 > spine-1 > leaf-2 > node-c", "node-a > leaf-1 > spine-2 > leaf-2 > node-c");
        assertThat(across.paths().get(1).latency()).isEqualTo(Duration.ofNanos(500 + 1000 + 1000 + 500));
        assertThat(across.paths().get(1).bitsPerSecond()).hasValue(100_000_000_000L);
        assertThat(cluster.route("node-a", "node-b")).hasToString("[node-a > leaf-1 > node-b]");
        assertThat(cluster.route("node-a", "node-a")).hasToString("[node-a > leaf-1 > node-a]");
        assertThatThrownBy(() -> cluster.route("node-a", "node-z")).isInstanceOf(RefusedException.class);
    }

    @Test
    @WithCluster(virtualTime = true, fabric = """
            version: 1
            switches: [s, t, u, island]
            hosts: [a, b, c, d, e]
            links: [[a, s], [b, u], [c, island], [d, e], &st [s, t], &tu [t, u],
                    *st, *st, *st, *st, *st, *st, *st, *st, *tu, *tu, *tu, *tu, *tu, *tu, *tu, *tu]
            """)
    void pathsAreCountedBeyondThoseListed(Cluster cluster) {
        Route route = cluster.route("a", "b");

        assertThat(route.pathCount()).isEqualTo(9 * 9);
        assertThat(route.paths())
                .map(path -> path.links().toString())
                .hasSize(64)
                .doesNotHaveDuplicates();
        assertThat(cluster.route("d", "e")).hasToString("[d > e]");
        assertThat(cluster.route("a", "c").obstacle()).hasValue("no links lead there from s");
        assertThat(cluster.route("a", "e").pathCount()).isZero();
        assertThat(cluster.route("e", "a").pathCount()).isZero();
    }

    @ParameterizedTest
    @EnumSource(names = {"ETHERNET", "INFINIBAND"})
    void flowsSpreadOverTheSpinesAndEachKeepsToOne(io.verbsim.sdk.LinkLayer layer) {
        try (TestCluster cluster = TestCluster.builder()
                .fabricFile(Path.of(LEAF_SPINE))
                .node(NodeSpec.of("mlx4").linkLayer(layer))
                .virtualTime(true)
                .seed(1)
                .start()) {
            Context a = cluster.open("node-a");
            Context c = cluster.open("node-c");
            long before = 0;
            for (int flow = 0; flow < 32; flow++) {
                Bulk.between(a, c, 4 * 4096).write().awaitWrite();
                long now = packetsUp(cluster.client(), "spine-1");
                assertThat(now - before).isIn(0L, 4L);
                before = now;
            }

            assertThat(before / 4).as("of 32 flows").isBetween(8L, 24L);
            assertThat(packetsUp(cluster.client(), "spine-2")).isEqualTo(32 * 4 - before);
        }
    }

    @Test
    void transferOutlivesItsSpine(TestCluster cluster) {
        Bulk bulk = Bulk.between(cluster.open("node-a"), cluster.open("node-c"), 8 << 20);

        bulk.write();
        killBusySpineAndAwait(cluster, bulk);

        assertThat(Bulk.counter(cluster.client(), "node-c", "out_of_sequence")).isPositive();
    }

    @Test
    @WithCluster(virtualTime = true, seed = 1, fabricFile = LEAF_SPINE, devices = "cxgb3")
    void iwarpStreamOutlivesItsSpine(TestCluster cluster) {
        Bulk bulk = Bulk.byConnectionManager(cluster.open("node-a"), cluster.open("node-c"), 8 << 20);

        killBusySpineAndAwait(cluster, bulk.write());
    }

    @Test
    void withNoSpineLeftTheDropNamesTheLinks(Cluster cluster, Context a, Context b, Context c) {
        Bulk bulk = Bulk.between(a, c, 8);
        List<Fault> cuts = SPINES.stream()
                .map(spine -> cluster.faults().add(FaultSpec.linkDown().link("leaf-1:" + spine)))
                .toList();

        assertThat(bulk.write().from().cq().await().status()).isEqualTo(Completion.Status.RETRY_EXC_ERR);
        String why = "links leaf-1:spine-1, leaf-1:spine-2 are down";
        assertThat(cluster.route("node-a", "node-c").obstacle()).hasValue(why);
        assertThat(cluster.incidents())
                .filteredOn(incident -> incident.code().equals("NO_PATH"))
                .hasSize(8)
                .allMatch(incident -> incident.sentence().endsWith(why));
        assertThat(cluster.topology().links())
                .filteredOn(link -> !link.up())
                .map(Topology.Link::name)
                .containsExactly("leaf-1:spine-1", "leaf-1:spine-2");
        Bulk.between(a, b, 8).write().awaitWrite();

        cuts.get(1).close();
        Bulk.between(a, c, 8).write().awaitWrite();
    }

    @Test
    void multicastReachesEachMemberOnceDespiteTheLoops(TestCluster cluster, Context a, Context b, Context c) {
        String group = "::ffff:239.1.2.3";
        List<Peer> peers =
                Stream.of(a, b, c).map(node -> Peer.of(node, QueuePair.Type.UD)).toList();
        for (Peer peer : peers) {
            peer.qp().bringUp();
            peer.qp().attach(group);
            peer.qp().post(ReceiveRequest.into(peer.memory().sge(0, 100)));
            peer.qp().post(ReceiveRequest.into(peer.memory().sge(100, 100)));
        }
        Peer sender = Peer.of(cluster.open("node-d"), QueuePair.Type.UD);
        sender.qp().bringUp();

        sender.run(SendRequest.send(sender.memory().sge(0, 8))
                .to(sender.pd().createAh(AddressVector.ofGid(group)), QueuePair.MULTICAST, QueuePair.DEFAULT_QKEY));
        cluster.sleep(Duration.ofMillis(1));

        assertThat(peers).allSatisfy(peer -> assertThat(peer.cq().poll(2)).hasSize(1));
    }

    private static void killBusySpineAndAwait(TestCluster cluster, Bulk bulk) {
        Cluster client = cluster.client();
        cluster.sleep(Duration.ofNanos(100_000));
        String busy = Collections.max(SPINES, Comparator.comparingLong(spine -> packetsUp(client, spine)));
        String spare = SPINES.get(1 - SPINES.indexOf(busy));

        client.faults().add(FaultSpec.linkDown().node(busy));
        long carried = packetsUp(client, busy);
        bulk.awaitWrite();

        assertThat(carried).as("of about 2048 packets").isBetween(100L, 1900L);
        assertThat(packetsUp(client, busy)).isEqualTo(carried);
        assertThat(packetsUp(client, spare)).isGreaterThan(2000 - carried);
        assertThat(client.route("node-a", "node-c").paths())
                .singleElement()
                .matches(path -> path.stations().contains(spare));
    }

    private static long packetsUp(Cluster cluster, String spine) {
        return Bulk.packets(cluster, "leaf-1:" + spine, "leaf-1");
    }
}
