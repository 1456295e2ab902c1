package io.verbsim.cli.inspect;

import io.verbsim.cli.options.ClientOptions;
import io.verbsim.cli.options.Converters;
import io.verbsim.cli.output.Json;
import io.verbsim.runtime.incident.Words;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Node;
import io.verbsim.sdk.PortInfo;
import io.verbsim.sdk.UnavailableException;
import io.verbsim.sdk.internal.TimeBase;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(name = "nodes", description = "List the nodes of a cluster.")
public final class NodesCommand implements Callable<Integer> {
    private static final long RETRY_NS = TimeUnit.MILLISECONDS.toNanos(100);

    @Spec
    CommandSpec spec;

    @Mixin
    ClientOptions client;

    @Option(
            names = "--await",
            paramLabel = "COUNT",
            converter = Converters.Count.class,
            description = "First wait, for up to --timeout, until the fabric is up and this many nodes are active.")
    @Nullable
    Integer awaited;

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    @Override
    public Integer call() throws IOException, InterruptedException, TimeoutException {
        List<NodeRow> rows = (awaited == null ? list() : await(awaited))
                .stream().map(NodeRow::of).toList();
        PrintWriter out = spec.commandLine().getOut();
        if (json) {
            Json.print(Map.of("nodes", rows), out);
        } else {
            NodeRow.printTable(rows, out);
        }
        return ExitCode.OK;
    }

    private List<Node> list() {
        try (Cluster cluster = client.connect()) {
            return cluster.nodes();
        }
    }

    private List<Node> await(int count) throws InterruptedException, TimeoutException {
        TimeBase time = TimeBase.REAL;
        long startNs = time.nowNs();
        BooleanSupplier late = () -> time.leftNs(client.timeout.toNanos(), startNs) <= 0;
        while (true) {
            try {
                List<Node> nodes = list();
                long active = nodes.stream()
                        .filter(node -> node.state() == PortInfo.State.ACTIVE)
                        .count();
                if (active >= count) {
                    return nodes;
                }
                if (late.getAsBoolean()) {
                    throw new TimeoutException("Only " + active + " of " + count + " nodes were active after "
                            + Words.duration(client.timeout.toNanos()) + ".");
                }
            } catch (UnavailableException e) {
                if (late.getAsBoolean()) {
                    throw e;
                }
            }
            time.park(RETRY_NS, () -> "the next try");
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
        }
    }
}
