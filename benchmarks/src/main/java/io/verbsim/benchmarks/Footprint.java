package io.verbsim.benchmarks;

import com.google.common.math.Quantiles;
import com.google.errorprone.annotations.FormatMethod;
import com.google.errorprone.annotations.FormatString;
import io.netty.buffer.PooledByteBufAllocator;
import io.verbsim.sdk.Access;
import io.verbsim.sdk.Buffer;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.CompletionQueue;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.ProtectionDomain;
import io.verbsim.sdk.QueuePair;
import io.verbsim.testkit.TestCluster;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;

/** What verbsim costs when it does nothing, and how that grows. It reads {@code /proc}, so it needs Linux. */
@Command(name = "footprint", description = "Measure start-up, idle cost and growth.")
final class Footprint implements Callable<Integer> {
    private static final double MIB = 1 << 20;
    private static final int IDLE_SECONDS = 20;
    private static final int TRIES = 5;

    private record Cost(TestCluster cluster, double ms, double heapBytes, double directBytes) {}

    @Override
    public Integer call() throws Exception {
        System.out.println("| What | Figure |\n|---|---|");
        idleAgent();
        startUp();
        growth("QPs", 2000, (cluster, count) -> {
            Context context = cluster.open("node-a");
            ProtectionDomain pd = context.allocPd();
            CompletionQueue cq = context.createCq(16);
            for (int i = 0; i < count; i += 2) {
                QueuePair.connect(pd.createQp(QueuePair.Type.RC, cq), pd.createQp(QueuePair.Type.RC, cq));
            }
        });
        growth("regions", 10_000, (cluster, count) -> {
            Context context = cluster.open("node-a");
            ProtectionDomain pd = context.allocPd();
            Buffer buffer = context.allocate(Buffer.PAGE_SIZE);
            IntStream.range(0, count).forEach(unused -> pd.register(buffer));
        });
        compare(
                "nodes",
                200,
                count -> cost(() ->
                        TestCluster.builder().virtualTime(true).nodes(count).start()));
        return 0;
    }

    private static void idleAgent() throws IOException, InterruptedException {
        try (Children children = new Children()) {
            Servers servers = new Servers(children, List.of("mlx4"));
            Process agent = servers.agents.get(0);
            TimeUnit.SECONDS.sleep(IDLE_SECONDS / 4);
            Duration before = agent.info().totalCpuDuration().orElseThrow();
            TimeUnit.SECONDS.sleep(IDLE_SECONDS);
            double busyMs =
                    agent.info().totalCpuDuration().orElseThrow().minus(before).toMillis();
            row("An idle agent", "%.0f MiB resident, %.2f%% of a core", residentMib(agent), busyMs / 10 / IDLE_SECONDS);
            try (Cluster cluster = Cluster.connect(servers.address)) {
                Context context = cluster.open("node-a");
                ProtectionDomain pd = context.allocPd();
                pd.register(context.allocate(1));
                double emptyMib = residentMib(agent);
                pd.register(context.allocate(1 << 30), Access.LOCAL_WRITE);
                row("A registered, untouched 1 GiB", "%.1f MiB", residentMib(agent) - emptyMib);
            }
        }
    }

    private static void startUp() throws IOException {
        double[] upMs = new double[TRIES];
        for (int i = 0; i < TRIES; i++) {
            try (Children children = new Children()) {
                long startNs = System.nanoTime();
                Children.await(children.verbsim("up --port 0 --link-port 0 --http-port 0"), "^(ready)");
                upMs[i] = (System.nanoTime() - startNs) / 1e6;
            }
        }
        row("`verbsim up`, until ready", "%.0f ms", Quantiles.median().compute(upMs));
        for (boolean virtual : List.of(false, true)) {
            double[] ms = IntStream.range(0, 4 * TRIES)
                    .mapToDouble(unused -> startMs(virtual))
                    .skip(2 * TRIES)
                    .toArray();
            row(
                    "A test cluster in " + (virtual ? "virtual" : "real") + " time, on a warm JVM",
                    "%.0f ms",
                    Quantiles.median().compute(ms));
        }
    }

    private static void growth(String things, int few, BiConsumer<TestCluster, Integer> create) {
        compare(
                things,
                few,
                count -> cost(() -> {
                    TestCluster cluster =
                            TestCluster.builder().virtualTime(true).start();
                    create.accept(cluster, count);
                    return cluster;
                }));
    }

    /** The larger count goes once more at first, to warm the JVM. All stay open, so that no cost is net of a release. */
    private static void compare(String things, int few, IntFunction<Cost> measure) {
        List<Cost> costs =
                IntStream.of(10 * few, 10 * few, few).mapToObj(measure).toList();
        costs.forEach(cost -> cost.cluster.close());
        Cost large = costs.get(1);
        Cost small = costs.get(2);
        row(
                String.format(Locale.ROOT, "%,d %s, beside %,d", 10 * few, things, few),
                "%.1f times the time and %.1f times the memory; each has %.0f bytes of heap and %.0f off it",
                large.ms / small.ms,
                (large.heapBytes + large.directBytes) / (small.heapBytes + small.directBytes),
                (large.heapBytes - small.heapBytes) / (9 * few),
                (large.directBytes - small.directBytes) / (9 * few));
    }

    private static Cost cost(Supplier<TestCluster> build) {
        long heap = liveHeap();
        long direct = PooledByteBufAllocator.DEFAULT.pinnedDirectMemory();
        long startNs = System.nanoTime();
        TestCluster cluster = build.get();
        double ms = (System.nanoTime() - startNs) / 1e6;
        return new Cost(cluster, ms, (double) (liveHeap() - heap), (double)
                (PooledByteBufAllocator.DEFAULT.pinnedDirectMemory() - direct));
    }

    private static double startMs(boolean virtual) {
        Cost cost = cost(() -> TestCluster.builder().virtualTime(virtual).start());
        cost.cluster.close();
        return cost.ms;
    }

    private static long liveHeap() {
        ManagementFactory.getMemoryMXBean().gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }

    private static double residentMib(Process process) throws IOException {
        String status = Files.readString(Path.of("/proc", Long.toString(process.pid()), "status"));
        return Long.parseLong(status.replaceAll("(?s).*VmRSS:\\s*(\\d+).*", "$1")) * 1024 / MIB;
    }

    @FormatMethod
    private static void row(String what, @FormatString String format, Object... values) {
        System.out.println("| " + what + " | " + String.format(Locale.ROOT, format, values) + " |");
    }
}
