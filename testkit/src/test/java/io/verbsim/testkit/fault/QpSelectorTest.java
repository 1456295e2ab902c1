package io.verbsim.testkit.fault;

import static io.verbsim.testkit.fault.RefusalsTest.assertRefused;
import static io.verbsim.testkit.fault.SelectorsTest.COUNT;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.sdk.Fault;
import io.verbsim.sdk.FaultSpec;
import io.verbsim.sdk.LinkLayer;
import io.verbsim.sdk.SendRequest;
import io.verbsim.testkit.NodeSpec;
import io.verbsim.testkit.Peer;
import io.verbsim.testkit.TestCluster;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class QpSelectorTest {
    @ParameterizedTest
    @CsvSource({"mlx4, ETHERNET, true", "mlx4, INFINIBAND, true", "cxgb3, ETHERNET, true", "hns, ETHERNET, false"})
    void qpMeansItsOwnFramesInBothDirections(String device, LinkLayer layer, boolean virtualTime) {
        TestCluster.Builder nodes =
                TestCluster.builder().nodes(3, NodeSpec.of(device).linkLayer(layer));
        try (Pair pair = new Pair(nodes.virtualTime(virtualTime).start())) {
            pair.connectByManager();
            // The first has the same two nodes, and the second the same peer QP number on another node.
            List<Peer> others = List.of(pair.end("node-a"), pair.end("node-a"));
            List<Peer> theirPeers = List.of(pair.end("node-b"), pair.end("node-c"));
            for (int i = 0; i < others.size(); i++) {
                Pair.connectByManager(others.get(i), theirPeers.get(i));
            }
            FaultSpec reads = COUNT.opcode("RDMA_READ", "READ_RESPONSE");
            Fault both = pair.faults.add(reads.qp(pair.a.qp()));
            Fault sent = pair.faults.add(reads.from("node-a").qp(pair.a.qp().number()));
            Fault farEnd = pair.faults.add(reads.qp(pair.b.qp()).to("node-a"));

            pair.a.run(pair.read());
            for (int i = 0; i < others.size(); i++) {
                Peer other = others.get(i);
                other.run(SendRequest.read(
                        other.memory().sge(0, 8), theirPeers.get(i).memory().remote(0)));
            }

            assertThat(Stream.of(both, sent, farEnd).map(fault -> fault.status().matches()))
                    .containsExactly(2L, 1L, 1L);
        }
    }

    @Test
    void qpWithNoPeerYetCanBeSelectedOnlyAsAReceiver() {
        try (Pair pair = Pair.unconnected("mlx4", true)) {
            assertRefused(() -> pair.faults.add(COUNT.qp(pair.b.qp())), "BAD_FAULT", "not connected to any node yet");
            Fault inbound = pair.faults.add(COUNT.qp(pair.b.qp()).to("node-b"));

            pair.a.connect(pair.b).run(pair.read());

            assertThat(inbound.status().matches()).isOne();
        }
    }

    @Test
    void qpThatCannotMatchIsRefused() {
        try (Pair pair = new Pair(TestCluster.builder()
                .nodes(3, NodeSpec.of("cxgb3"))
                .virtualTime(true)
                .start())) {
            pair.connectByManager();
            pair.cluster.kill("node-c");
            FaultSpec iwarp = COUNT.qp(pair.a.qp());
            Map.of(
                            COUNT.node("node-a").qp(pair.a.qp().number() - 1), "node-a has no QP",
                            COUNT.node("node-c").qp(72), "its agent is not running",
                            iwarp.psn(0), "has no PSNs",
                            iwarp.opcode("NAK"), "NAK is never sent to or from QP",
                            iwarp.to("node-c"), "is connected to node-b, not to node-c")
                    .forEach((spec, words) -> {
                        assertRefused(() -> pair.faults.add(spec), "FAULT_CANNOT_MATCH", words);
                        assertRefused(() -> pair.faults.addLasting(spec), "FAULT_CANNOT_MATCH", words);
                    });
            assertThat(pair.faults.list()).isEmpty();
        }
    }
}
