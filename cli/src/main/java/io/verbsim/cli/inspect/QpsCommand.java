package io.verbsim.cli.inspect;

import io.verbsim.cli.options.ClientOptions;
import io.verbsim.cli.output.Json;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Node;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(name = "qps", description = "List the QPs of all clients of a node, with their states, PSNs and queue depths.")
public final class QpsCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Parameters(paramLabel = "NODE", description = "The name of the node.")
    String node;

    @Mixin
    ClientOptions client;

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    @Override
    public Integer call() throws IOException {
        List<QpRow> rows;
        try (Cluster cluster = client.connect()) {
            List<Node> nodes = cluster.nodes();
            rows = cluster.queuePairs(node).stream()
                    .map(qp -> QpRow.of(qp, nodes))
                    .toList();
        }
        PrintWriter out = spec.commandLine().getOut();
        if (json) {
            Json.print(Map.of("qps", rows), out);
        } else {
            QpRow.printTable(rows, out);
        }
        return ExitCode.OK;
    }
}
