package io.verbsim.cli.inspect;

import com.google.common.util.concurrent.Uninterruptibles;
import io.verbsim.cli.options.ClientOptions;
import io.verbsim.cli.options.Converters;
import io.verbsim.cli.output.Json;
import io.verbsim.cli.process.StopSignal;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Explanation;
import io.verbsim.sdk.Incident;
import java.io.IOException;
import java.io.PrintWriter;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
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

    @Option(
            names = "--since",
            paramLabel = "TIME",
            converter = Converters.Time.class,
            description = "Only what has happened in this last stretch of time, such as 30s.")
    @Nullable
    Duration since;

    @Option(
            names = {"-f", "--follow"},
            description = "Go on printing new findings, until stopped.")
    boolean follow;

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    private static final Duration FOLLOW_EVERY = Duration.ofMillis(300);

    record Finding(String text, List<IncidentRow> incidents) {}

    @Override
    public Integer call() throws IOException {
        Instant earliest = since == null ? Instant.MIN : Instant.now().minus(since);
        try (Cluster cluster = client.connect()) {
            if (follow) {
                follow(cluster, earliest);
            } else {
                print(diagnose(cluster, earliest));
            }
        }
        return ExitCode.OK;
    }

    /** What is stuck is printed once for as long as it stays so. With --json each batch is a document of its own. */
    private void follow(Cluster cluster, Instant earliest) throws IOException {
        Set<Object> shown = Set.of();
        try (StopSignal stop = new StopSignal()) {
            while (!stop.received() && !spec.commandLine().getOut().checkError()) {
                List<Explanation> findings = diagnose(cluster, earliest);
                Set<Object> before = shown;
                List<Explanation> fresh = findings.stream()
                        .filter(found -> !before.contains(identity(found)))
                        .toList();
                shown = findings.stream().map(ExplainCommand::identity).collect(Collectors.toSet());
                if (!fresh.isEmpty()) {
                    print(fresh);
                }
                Uninterruptibles.sleepUninterruptibly(FOLLOW_EVERY);
            }
        }
    }

    private static Object identity(Explanation found) {
        Incident first = found.incidents().get(0);
        return switch (first.kind()) {
            case STALL -> List.of(first.node(), first.code(), first.qpNumber(), first.pid(), first.psn());
            case CHECK_ERROR, CHECK_NOTE -> List.of(first.node(), first.time(), first.sentence());
            default -> first;
        };
    }

    private void print(List<Explanation> findings) throws IOException {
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
    }

    private List<Explanation> diagnose(Cluster cluster, Instant earliest) {
        List<Explanation> all = node == null
                ? cluster.diagnose()
                : qpNumber == null ? cluster.diagnose(node) : cluster.diagnose(node, qpNumber);
        return all.stream()
                .filter(found -> !found.incidents().get(0).time().isBefore(earliest))
                .toList();
    }

    private void print(Explanation found, PrintWriter out) {
        DateTimeFormatter clock = DateTimeFormatter.ofPattern("HH:mm:ss.SSS").withZone(ZoneId.systemDefault());
        out.println(clock.format(found.incidents().get(0).time()) + "  " + found.text());
        if (verbose) {
            found.incidents().forEach(incident -> out.println("    " + incident));
        }
    }
}
