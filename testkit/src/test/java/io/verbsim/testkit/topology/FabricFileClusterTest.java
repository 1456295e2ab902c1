package io.verbsim.testkit.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.verbsim.sdk.Context;
import io.verbsim.sdk.LinkLayer;
import io.verbsim.sdk.Node;
import io.verbsim.sdk.SendRequest;
import io.verbsim.testkit.NodeSpec;
import io.verbsim.testkit.Peer;
import io.verbsim.testkit.TestCluster;
import io.verbsim.testkit.WithCluster;
import org.junit.jupiter.api.Test;

final class FabricFileClusterTest {
    @Test
    @WithCluster(
            virtualTime = true,
            devices = {"hns", "cxgb3"},
            fabric = """
            version: 1
            hosts:
              - first
              - second
              - {name: third, device: mlx4, link_layer: ib}
              - {name: fourth, vlan: 7}
            """)
    void whatTheFileLeavesOpenComesFromTheAnnotation(TestCluster cluster, Context first, Context second) {
        assertThat(cluster.nodeNames()).containsExactly("first", "second", "third", "fourth");
        assertThat(cluster.client().nodes())
                .extracting(Node::name, Node::device, Node::linkLayer, Node::vlan, Node::ip)
                .containsExactlyInAnyOrder(
                        tuple("first", "hns", LinkLayer.ETHERNET, 0, "10.0.0.1"),
                        tuple("second", "cxgb3", LinkLayer.ETHERNET, 0, "10.0.0.2"),
                        tuple("third", "mlx4", LinkLayer.INFINIBAND, 0, "10.0.0.3"),
                        tuple("fourth", "cxgb3", LinkLayer.ETHERNET, 7, "10.0.0.4"));
        assertWrites(first, second);
    }

    @Test
    @WithCluster(fabricFile = "../examples/fabrics/two-switches.net")
    void ibsimFileRunsLiveOnInfiniband(Context a, Context b) {
        assertThat(a.port(1).linkLayer()).isEqualTo(LinkLayer.INFINIBAND);
        assertThat(a.port(1).bitsPerSecond()).hasValue(100_000_000_000L);
        assertWrites(a, b);
    }

    @Test
    @WithCluster(virtualTime = true, fabric = "{version: 1, hosts: [a, b], links: [{between: [a, b], mtu: 1024}]}")
    void hostsCabledBackToBackTakeTheMtuOfTheirLink(Context a, Context b) {
        assertThat(a.port(1).activeMtu()).isEqualTo(1024);
        assertThat(a.port(1).maxMtu()).isEqualTo(4096);
        assertThat(a.port(1).bitsPerSecond()).isEmpty();
        assertWrites(a, b);
    }

    @Test
    void badTextIsRefusedWithItsLine() {
        assertThatThrownBy(() -> TestCluster.builder().fabric("version: 1\nhosts:\n  - {name: a, device: mlx5}"))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessage("the fabric text, line 3: 'device' must be one of mlx4, hns, cxgb3, not 'mlx5'");
    }

    @Test
    void nodeCannotBeNamedBesideAFile() {
        TestCluster.Builder builder = TestCluster.builder()
                .fabric("{version: 1, hosts: [a]}")
                .node(NodeSpec.of("mlx4").name("b"));

        assertThatThrownBy(builder::start).hasMessage("The fabric file names the nodes, so a NodeSpec cannot.");
    }

    private static void assertWrites(Context from, Context to) {
        Peer b = Peer.rc(to);
        Peer a = Peer.rc(from).connect(b);
        a.buffer().writeLong(16_000, 42);

        assertThat(a.run(SendRequest.write(a.memory().sge(), b.memory().remote(0)))
                        .ok())
                .isTrue();
        assertThat(b.buffer().readLong(16_000)).isEqualTo(42);
    }
}
