package io.verbsim.cli.perf;

import io.verbsim.cli.options.ClientOptions;
import io.verbsim.cli.options.Converters;
import io.verbsim.cli.output.Json;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.TransportType;
import io.verbsim.sdk.VerbsimException;
import java.io.IOException;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.DoubleConsumer;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "perf",
        description = "Run one of perftest's tests between two nodes, and check the data that it moved.")
public final class PerfCommand implements Callable<Integer> {
    private static final Duration DIRECT_PATIENCE = Duration.ofSeconds(3);
    private static final long PROGRESS_INTERVAL_NS = 5_000_000_000L;
    /** With -a, the JVMs are warm after the first size. */
    private static final int LATER_WARM_UP_DIVISOR = 10;

    @Spec
    CommandSpec spec;

    @Option(names = "--from", paramLabel = "NODE", defaultValue = "node-a", description = "The requester.")
    String from;

    @Option(names = "--to", paramLabel = "NODE", defaultValue = "node-b", description = "The responder.")
    String to;

    @Mixin
    PerfOptions options;

    @Option(names = "--report_gbits", description = "Give bandwidth in Gb/s, not MiB/s.")
    boolean gigabits;

    @Option(
            names = "--warm-up",
            paramLabel = "TIME",
            defaultValue = "2s",
            converter = Converters.Time.class,
            description = "How long to run before measuring, so that the JVMs have compiled the path.")
    Duration warmUp;

    @Option(names = "--relay", description = "Go through the fabric's relay even if the agents can be reached.")
    boolean relay;

    @Mixin
    ClientOptions client;

    @Option(names = "--json", description = "Print JSON: one object for each size.")
    boolean json;

    @Override
    public Integer call() throws IOException {
        options.check();
        PrintWriter out = spec.commandLine().getOut();
        PerfTable table = new PerfTable(out, gigabits);
        boolean direct = !relay && agentsAnswer();
        try (Cluster cluster = client.builder().direct(direct).connect()) {
            int mtu = Math.min(portMtu(cluster, from), portMtu(cluster, to));
            boolean first = true;
            for (Shape shape : options.shapes(mtu)) {
                try (Pair pair = new Pair(cluster, from, to, shape)) {
                    if (first && !json) {
                        table.head(options.test, facts(shape, pair, direct, mtu));
                    }
                    if (!warmUp.isZero()) {
                        pair.run(Extent.of(first ? warmUp : warmUp.dividedBy(LATER_WARM_UP_DIVISOR)), share -> {});
                    }
                    Result result = pair.run(options.extent(), new Progress());
                    if (json) {
                        Json.print(result, out);
                    } else {
                        table.row(result);
                    }
                }
                first = false;
            }
        }
        if (!json) {
            table.foot();
        }
        return ExitCode.OK;
    }

    /** From outside the cluster's network only the fabric can be reached, and an agent's address may be another's. */
    private boolean agentsAnswer() {
        try (Cluster probe =
                client.builder().direct(true).timeout(DIRECT_PATIENCE).connect()) {
            probe.open(from);
            probe.open(to);
            return true;
        } catch (VerbsimException unreachable) {
            return false;
        }
    }

    private static int portMtu(Cluster cluster, String node) {
        try (Context context = cluster.open(node)) {
            return context.port().activeMtu();
        }
    }

    private Map<String, Object> facts(Shape shape, Pair pair, boolean direct, int portMtu) {
        Map<String, Object> facts = new LinkedHashMap<>();
        facts.put(
                "Nodes", from + " to " + to + (direct ? ", straight to their agents" : ", through the fabric's relay"));
        facts.put("Connection type", shape.type() + (pair.transport() == TransportType.IWARP ? " over iWARP" : ""));
        facts.put("Number of qps", shape.qps());
        if (shape.test().bandwidth) {
            facts.put("TX depth", shape.depth());
            facts.put("CQ Moderation", shape.signalEvery());
        }
        facts.put("Mtu", shape.attributes().pathMtu().orElse(portMtu) + "[B]");
        facts.put("Max inline data", shape.inlineSize() + "[B]");
        return facts;
    }

    private final class Progress implements DoubleConsumer {
        private long shownNs = System.nanoTime();

        @Override
        public void accept(double share) {
            if (System.nanoTime() - shownNs >= PROGRESS_INTERVAL_NS) {
                shownNs = System.nanoTime();
                spec.commandLine().getErr().printf("%s: %d%% done%n", options.test, (int) (100 * Math.min(1, share)));
            }
        }
    }
}
