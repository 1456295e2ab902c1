package io.verbsim.testkit.topology;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.Connection;
import io.verbsim.sdk.ConnectionOptions;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.Incident;
import io.verbsim.sdk.Listener;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.SendRequest;
import io.verbsim.testkit.Peer;
import io.verbsim.testkit.TestCluster;
import io.verbsim.testkit.WithCluster;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class LinkLimitsTest {
    private static final String SITES = "../examples/fabrics/two-sites.yaml";

    @Test
    @WithCluster(virtualTime = true, fabricFile = SITES)
    void pathMtuAboveALinksIsDroppedThereWithAnIncident(TestCluster cluster) {
        Bulk bulk = Bulk.between(cluster.open("client"), cluster.open("storage"), 4096);

        assertThat(bulk.write().from().cq().await().status()).isEqualTo(Completion.Status.RETRY_EXC_ERR);
        assertThat(drops(cluster.client(), "MTU_EXCEEDED")).hasSize(8).allSatisfy(drop -> {
            assertThat(drop.link()).hasValue("wan");
            assertThat(drop.psn()).hasValue(0);
            assertThat(drop.peerQpNumber()).hasValue(bulk.to().qp().number());
            assertThat(drop.sentence())
                    .isEqualTo("client sent a payload of 4096 bytes, but link wan has an MTU of 1024");
        });
    }

    @Test
    @WithCluster(virtualTime = true, fabricFile = SITES)
    void pathMtuOfTheRouteGetsThrough(TestCluster cluster) {
        Peer from = Peer.rc(cluster.open("client"));
        Peer to = Peer.rc(cluster.open("storage"));
        int mtu = cluster.client().route("client", "storage").paths().get(0).mtu();
        QueuePair.connect(from.qp(), to.qp(), QpAttributes.none().pathMtu(mtu));

        Bulk.of(from, to, 64 << 10).write().awaitWrite();

        assertThat(mtu).isEqualTo(1024);
        assertThat(cluster.client().incidents()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "mlx4, 256, 4096, 4096", "mlx4, 4096, 512, 4096", "mlx4, 4096, 4096, 1024",
        "cxgb3, 256, 4096, 4096", "cxgb3, 4096, 1024, 4096", "cxgb3, 4096, 4096, 2048"
    })
    void connectionManagerKeepsToTheSmallestMtuOnTheWay(String device, int near, int trunk, int far) {
        String fabric = """
                version: 1
                defaults: {device: %s}
                hosts: [a, b]
                switches: [east, west]
                links:
                  - {between: [a, east], mtu: %d}
                  - [east, west]
                  - {between: [east, west], mtu: %d}
                  - {between: [west, b], mtu: %d}
                """.formatted(device, near, trunk, far);
        try (TestCluster cluster =
                TestCluster.builder().fabric(fabric).virtualTime(true).start()) {
            Peer a = Peer.rc(cluster.open("a"));
            Peer b = Peer.rc(cluster.open("b"));
            Listener listener = b.context().listen(0);
            Connection active = a.qp().startConnect("b", listener.port(), ConnectionOptions.defaults());
            listener.await().accept(b.qp());
            active.awaitEstablished();

            assertThat(a.run(SendRequest.read(a.memory().sge(), b.memory().remote(0)))
                            .ok())
                    .isTrue();
            assertThat(b.run(SendRequest.read(b.memory().sge(), a.memory().remote(0)))
                            .ok())
                    .isTrue();
            assertThat(cluster.client().incidents()).isEmpty();
            if (device.equals("mlx4")) {
                assertThat(b.qp().query().pathMtu()).hasValue(Math.min(near, Math.min(trunk, far)));
            }
        }
    }

    @Test
    @WithCluster(virtualTime = true, fabricFile = "../examples/fabrics/incast.yaml")
    void bufferOverflowsUnderTwoSendersButNotUnderOne(Cluster cluster, Context a, Context b, Context c) {
        Bulk.between(a, c, 2 << 20).write().awaitWrite();
        assertThat(cluster.incidents()).isEmpty();

        Bulk first = Bulk.between(a, c, 2 << 20);
        Bulk second = Bulk.between(b, c, 2 << 20);
        first.write();
        second.write();
        first.awaitWrite();
        second.awaitWrite();

        assertThat(drops(cluster, "BUFFER_OVERFLOW"))
                .isNotEmpty()
                .allSatisfy(drop -> assertThat(drop.link()).hasValue("node-c:switch"));
        long lost = Bulk.packets(cluster, "node-a:switch", "node-a")
                + Bulk.packets(cluster, "node-b:switch", "node-b")
                - Bulk.packets(cluster, "node-c:switch", "switch");
        assertThat(cluster.counters("node-c"))
                .filteredOn(group -> group.from().equals(Optional.of("switch")))
                .singleElement()
                .satisfies(group -> assertThat(group.values()).containsEntry("port_xmit_discards", lost));
    }

    @Test
    @WithCluster(virtualTime = true, fabric = "{version: 1, hosts: [a, b, c], defaults: {rate: 100Gbps}}")
    void linkWithNoBufferSizeQueuesWhatTwoSendersBring(Cluster cluster, Context a, Context b, Context c) {
        Bulk first = Bulk.between(a, c, 2 << 20);
        Bulk second = Bulk.between(b, c, 2 << 20);

        first.write();
        second.write();
        first.awaitWrite();
        second.awaitWrite();

        assertThat(cluster.incidents()).isEmpty();
    }

    private static List<Incident> drops(Cluster cluster, String cause) {
        return cluster.incidents().stream()
                .filter(incident -> incident.code().equals(cause))
                .toList();
    }
}
