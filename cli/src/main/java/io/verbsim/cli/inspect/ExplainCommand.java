package io.verbsim.cli.inspect;

import io.verbsim.cli.options.ClientOptions;
import io.verbsim.cli.options.Converters;
import io.verbsim.cli.output.Json;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Explanation;
import java.io.IOException;
import java.io.PrintWriter;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(name = "explain", description = "Say why the latest requests failed, and which QPs are stuck now.")
public final class ExplainCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Parameters(index = "0", arity = "0..1", paramLabel = "NODE", description = "Only this node.")
    @Nullable
    String node;

    @Parameters(
            index = "1",
            arity = "0..1",
            paramLabel = "QPN",
            converter = Converters.Number24.class,
            description = "Only this QP of it, in decimal or as 0x48.")
    @Nullable
    Integer qpNumber;

    @Mixin
    ClientOptions client;

    @Option(
            names = {"-v", "--verbose"},
            description = "Add the incidents that each explanation rests on.")
    boolean verbose;

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    record Finding(String text, List<IncidentRow> incidents) {}

    @Override
    public Integer call() throws IOException {
        List<Explanation> findings = diagnose();
        PrintWriter out = spec.commandLine().getOut();
        if (json) {
            Json.print(
                    Map.of(
                            "findings",
                            findings.stream()
                                    .map(found -> new Finding(
                                            found.text(),
                                            found.incidents().stream()
                                                    .map(IncidentRow::of)
                                                    .toList()))
                                    .toList()),
                    out);
        } else if (findings.isEmpty()) {
            String where = node == null ? "" : " for " + node + (qpNumber == null ? "" : " QP " + qpNumber);
            out.println("No failure is on record" + where + ", and nothing is stuck.");
        } else {
            findings.forEach(found -> print(found, out));
        }
        return ExitCode.OK;
    }

    private List<Explanation> diagnose() {
        try (Cluster cluster = client.connect()) {
            if (node == null) {
                return cluster.diagnose();
            }
            return qpNumber == null ? cluster.diagnose(node) : cluster.diagnose(node, qpNumber);
        }
    }

    private void print(Explanation found, PrintWriter out) {
        DateTimeFormatter clock = DateTimeFormatter.ofPattern("HH:mm:ss.SSS").withZone(ZoneId.systemDefault());
        out.println(clock.format(found.incidents().get(0).time()) + "  " + found.text());
        if (verbose) {
            found.incidents().forEach(incident -> out.println("    " + incident));
        }
    }
}
