package io.verbsim.testkit;

import static io.verbsim.testkit.Peer.SOON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.verbsim.fabric.FabricServer;
import io.verbsim.runtime.host.LiveHost;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.LinkLayer;
import io.verbsim.sdk.Node;
import io.verbsim.sdk.PortInfo;
import io.verbsim.sdk.UnavailableException;
import io.verbsim.sdk.VerbsimException;
import io.verbsim.sdk.internal.TimeBase;
import io.verbsim.testkit.internal.LocalCluster;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TestClusterTest {
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void nodesAreAsDescribed(boolean virtualTime) {
        NodeSpec mlx4 = NodeSpec.of("mlx4");
        try (TestCluster cluster = TestCluster.builder()
                .virtualTime(virtualTime)
                .node(mlx4.vlan(7))
                .node(mlx4.name("disk").linkLayer(LinkLayer.INFINIBAND))
                .nodes(1)
                .start()) {
            assertThat(cluster.nodeNames()).containsExactly("node-a", "disk", "node-c");
            assertThat(cluster.client().nodes())
                    .extracting(Node::name, Node::linkLayer, Node::vlan, Node::state)
                    .containsExactly(
                            tuple("disk", LinkLayer.INFINIBAND, 0, PortInfo.State.ACTIVE),
                            tuple("node-a", LinkLayer.ETHERNET, 7, PortInfo.State.ACTIVE),
                            tuple("node-c", LinkLayer.ETHERNET, 0, PortInfo.State.ACTIVE));
        }
    }

    @Test
    void defaultNamesGoOnPastTheAlphabet() {
        assertThat(IntStream.of(0, 25, 26, 27, 701, 702).mapToObj(LocalCluster::nodeName))
                .containsExactly("node-a", "node-z", "node-aa", "node-ab", "node-zz", "node-aaa");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void badNodeIsNamedAndLeavesNothingRunning(boolean virtualTime) throws InterruptedException {
        NodeSpec mlx4 = NodeSpec.of("mlx4");
        Map<NodeSpec, String> complaints = Map.of(
                NodeSpec.of("mlx9"),
                "mlx9",
                mlx4.name("first"),
                "first is taken",
                mlx4.name("a b"),
                "a b",
                mlx4.vlan(5000),
                "5000",
                mlx4.vlan(-1),
                "VLAN");
        complaints.forEach((node, complaint) -> assertThatThrownBy(TestCluster.builder()
                        .virtualTime(virtualTime)
                        .node(mlx4.name("first"))
                        .node(node)::start)
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(complaint));

        for (Thread thread : Thread.getAllStackTraces().keySet()) {
            if (thread.getName().contains("first")) {
                thread.join(SOON.toMillis());
                assertThat(thread.isAlive()).isFalse();
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"false,false", "false,true", "true,false", "true,true"})
    void killedNodeLosesItsContextsAndComesBackWithItsAddresses(boolean virtualTime, boolean direct) {
        try (TestCluster cluster =
                TestCluster.builder().virtualTime(virtualTime).direct(direct).start()) {
            Peer doomed = Peer.rc(cluster.open("node-b"));
            String gid = doomed.context().port().gids().get(0);
            Task<Void> waiter = cluster.spawn(() -> {
                assertThatThrownBy(doomed.cq()::await)
                        .isInstanceOf(UnavailableException.class)
                        .hasMessageStartingWith("The context on node-b is lost");
            });

            cluster.kill("node-b");
            cluster.kill("node-b");
            waiter.join(SOON);
            assertThatThrownBy(() -> cluster.open("node-b"))
                    .isInstanceOf(VerbsimException.class)
                    .hasMessageContaining("node-b");

            cluster.restart("node-b");
            assertThatThrownBy(doomed.context()::allocPd).isInstanceOf(UnavailableException.class);
            Peer reborn = Peer.rc(cluster.open("node-b"));
            Peer writer = Peer.rc(cluster.open("node-a")).connect(reborn);
            assertThat(reborn.context().port().gids()).startsWith(gid);
            assertThat(writer.run(writer.writeTo(reborn)).ok()).isTrue();
            assertThatThrownBy(() -> cluster.kill("node-x"))
                    .hasMessage("The cluster has no node node-x, only [node-a, node-b].");
        }
    }

    @Test
    void childProcessReachesARealTimeCluster() throws Exception {
        try (TestCluster cluster = TestCluster.builder().start()) {
            Process child = new ProcessBuilder(
                            Path.of(System.getProperty("java.home"), "bin", "java")
                                    .toString(),
                            "-cp",
                            System.getProperty("java.class.path"),
                            Child.class.getName(),
                            cluster.address())
                    .redirectError(ProcessBuilder.Redirect.DISCARD)
                    .start();
            try {
                assertThat(new String(child.getInputStream().readAllBytes(), StandardCharsets.UTF_8))
                        .isEqualTo("mlx4");
                assertThat(child.waitFor()).isZero();
            } finally {
                child.destroyForcibly();
            }
        }
    }

    /** Leaves its connection open, which must not keep its JVM alive. */
    static final class Child {
        public static void main(String[] args) {
            System.out.print(Cluster.connect(args[0]).open("node-a").device().device());
        }
    }

    @Test
    void localClusterServesTheChosenPorts() {
        try (LocalCluster servers = new LocalCluster(
                LiveHost::onLoopback, TimeBase.REAL, new FabricServer.Settings(0, 0, OptionalInt.of(0)))) {
            FabricServer.Settings samePort =
                    new FabricServer.Settings(servers.address().getPort(), 0, OptionalInt.empty());

            assertThat(servers.fabric().httpAddress()).isPresent();
            assertThatThrownBy(() -> new LocalCluster(LiveHost::onLoopback, TimeBase.REAL, samePort))
                    .hasMessageContaining("cannot listen on " + servers.address());
        }
    }
}
