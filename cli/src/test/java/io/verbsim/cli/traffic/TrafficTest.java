package io.verbsim.cli.traffic;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.FaultSpec;
import io.verbsim.sdk.Incident;
import io.verbsim.sdk.Operation;
import io.verbsim.sdk.QueuePair;
import io.verbsim.testkit.NodeSpec;
import io.verbsim.testkit.TestCluster;
import java.util.List;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class TrafficTest {
    private static final int NO_LIMIT = 1_000_000_000;

    private final Totals totals = new Totals();

    @ParameterizedTest
    @CsvSource({"mlx4, hns, 11", "hns, cxgb3, 6", "cxgb3, mlx4, 6", "cxgb3, cxgb3, 6"})
    void visitsUseWhatBothDevicesHaveAndSurviveLoss(String from, String to, int operations) {
        try (TestCluster cluster = virtual(from, to)) {
            cluster.client().faults().addLasting(FaultSpec.drop().probability(0.01));
            SplittableRandom random = new SplittableRandom(1);

            for (int visit = 0; visit < 10; visit++) {
                try (Context a = cluster.open("node-a");
                        Context b = cluster.open("node-b")) {
                    new Visit(a, b, 4096, random, new Pace(NO_LIMIT), totals).run();
                }
            }

            assertThat(totals.requestsByOperation()).hasSize(operations);
            assertThat(cluster.client().incidents()).extracting(Incident::code).contains("STALE_KEY");
        }
    }

    @Test
    void oneWrongByteIsFound() {
        try (TestCluster cluster = virtual("mlx4", "mlx4")) {
            End requester = End.create(cluster.open("node-a"));
            End responder = End.create(cluster.open("node-b"));
            QueuePair.connect(requester.qp(), responder.qp());
            Burst burst = new Burst(requester, responder, List.of(Operation.RDMA_WRITE), new SplittableRandom(1));
            byte first = responder.memory().buffer().read(0, 1)[0];
            responder.memory().buffer().write(0, new byte[] {(byte) ~first});
            burst.postRequests();

            assertThatThrownBy(() -> burst.verify(totals)).hasMessageContaining("node-b holds 1 wrong bytes");
            assertThat(totals.wrongBytes()).isEqualTo(1);
        }
    }

    @Test
    void loneNodeTalksToItselfAndTrafficResumesAfterItsRestart() throws InterruptedException {
        Queue<String> failures = new ConcurrentLinkedQueue<>();
        try (TestCluster cluster =
                        TestCluster.builder().nodes(1).virtualTime(false).start();
                Traffic traffic =
                        new Traffic(() -> Cluster.connect(cluster.address()), 1, 1000, totals, failures::add)) {
            await(() -> totals.requests() > 0 || !failures.isEmpty());
            assertThat(failures).isEmpty();

            cluster.kill("node-a");
            await(() -> !failures.isEmpty());
            long before = totals.requests();
            cluster.restart("node-a");

            await(() -> totals.requests() > before);
            traffic.stop();
            assertThat(totals.wrongBytes()).isZero();
        }
    }

    @Test
    void narrowLinkOnTheWayLowersThePathMtu() throws InterruptedException {
        String file = """
                version: 1
                switches: [east, west]
                hosts: [a, b]
                links: [[a, east], [b, west], {between: [east, west], mtu: 1024}]
                """;
        Queue<String> failures = new ConcurrentLinkedQueue<>();
        try (TestCluster cluster =
                        TestCluster.builder().fabric(file).virtualTime(false).start();
                Traffic traffic =
                        new Traffic(() -> Cluster.connect(cluster.address()), 1, NO_LIMIT, totals, failures::add)) {
            await(() -> totals.visits() > 0 || !failures.isEmpty());
            traffic.stop();

            assertThat(failures).isEmpty();
        }
    }

    private static TestCluster virtual(String from, String to) {
        return TestCluster.builder()
                .node(NodeSpec.of(from))
                .node(NodeSpec.of(to))
                .virtualTime(true)
                .seed(1)
                .start();
    }

    private static void await(BooleanSupplier condition) throws InterruptedException {
        while (!condition.getAsBoolean()) {
            Thread.sleep(10);
        }
    }
}
