package io.verbsim.benchmarks;

import io.verbsim.cli.perf.Extent;
import io.verbsim.cli.perf.Pair;
import io.verbsim.cli.perf.PerfTest;
import io.verbsim.cli.perf.Shape;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QueuePair;
import io.verbsim.testkit.TestCluster;
import java.io.IOException;
import java.time.Duration;

/** 64-byte RC writes through one switch in virtual time, counted against the real clock. */
public final class VirtualRate {
    private VirtualRate() {}

    static double writesPerSecond(Children children) throws IOException {
        return Children.figure(children.java(VirtualRate.class), "([0-9.E]+)");
    }

    public static void main(String[] args) {
        Shape shape =
                new Shape(PerfTest.WRITE_BW, QueuePair.Type.RC, 64, 1, 512, 100, 1, 0, false, QpAttributes.none());
        try (TestCluster cluster = TestCluster.builder().virtualTime(true).start();
                Pair pair = new Pair(cluster.client(), "node-a", "node-b", shape)) {
            pair.run(Extent.of(Duration.ofSeconds(3)), share -> {});
            System.out.println(
                    pair.run(Extent.of(Duration.ofSeconds(2)), share -> {}).opsPerS());
        }
    }
}
