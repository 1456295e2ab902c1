package io.verbsim.cli.inspect;

import io.verbsim.cli.options.ClientOptions;
import io.verbsim.cli.options.Converters;
import io.verbsim.cli.output.Json;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Node;
import io.verbsim.sdk.Rings;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(name = "rings", description = "Show the latest WQEs and CQEs of a QP, as hex beside their decoded fields.")
public final class RingsCommand implements Callable<Integer> {
    private static final int MAX_COUNT = 256;

    @Spec
    CommandSpec spec;

    @Parameters(index = "0", paramLabel = "NODE", description = "The name of the node.")
    String node;

    @Parameters(
            index = "1",
            paramLabel = "QPN",
            converter = Converters.Number24.class,
            description = "A QP of it, in decimal or as 0x48.")
    int qpNumber;

    @Mixin
    ClientOptions client;

    @Option(
            names = {"-n", "--count"},
            paramLabel = "COUNT",
            defaultValue = "8",
            converter = EntryCount.class,
            description = "How many entries of each ring, up to " + MAX_COUNT + ".")
    int count;

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    /** Its components are the keys of {@code rings --json}. */
    record Report(QpRow qp, List<RingReport> rings) {
        static Report of(Rings rings, List<Node> nodes) {
            return new Report(
                    QpRow.of(rings.queuePair(), nodes),
                    rings.all().stream().map(RingReport::of).toList());
        }
    }

    @Override
    public Integer call() throws IOException {
        Report report;
        try (Cluster cluster = client.connect()) {
            report = Report.of(cluster.rings(node, qpNumber, count), cluster.nodes());
        }
        PrintWriter out = spec.commandLine().getOut();
        if (json) {
            Json.print(report, out);
        } else {
            QpRow.printTable(List.of(report.qp()), out);
            report.rings().forEach(ring -> ring.print(out));
        }
        return ExitCode.OK;
    }

    static final class EntryCount extends Converters.Range {
        EntryCount() {
            super("a count", 1, MAX_COUNT);
        }
    }
}
