package io.verbsim.cli.fault;

import io.verbsim.cli.options.ClientOptions;
import io.verbsim.cli.options.Converters;
import io.verbsim.cli.output.Json;
import io.verbsim.cli.output.Table;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.FaultStatus;
import io.verbsim.sdk.Faults;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "fault",
        description = "Break the network on purpose.",
        subcommands = {
            FaultAddCommand.class,
            FaultCommand.ListCommand.class,
            FaultCommand.RemoveCommand.class,
            FaultCommand.ReleaseCommand.class
        })
public final class FaultCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Override
    public Integer call() {
        throw new ParameterException(spec.commandLine(), "Missing command: add, list, remove or release");
    }

    /** One fault in a listing. Its components are the keys of {@code --json}. */
    public record Row(
            String name, String action, String description, long matches, long hits, int held, boolean endsWithClient) {
        public static Row of(FaultStatus fault) {
            return new Row(
                    fault.name(),
                    FaultOptions.spell(fault.action()),
                    fault.description(),
                    fault.matches(),
                    fault.hits(),
                    fault.held(),
                    fault.endsWithClient());
        }
    }

    @Command(name = "list", description = "List the faults, in the order in which they act, with their counts.")
    static final class ListCommand implements Callable<Integer> {
        @Spec
        CommandSpec spec;

        @Mixin
        ClientOptions client;

        @Option(names = "--json", description = "Print JSON.")
        boolean json;

        @Override
        public Integer call() throws IOException {
            List<Row> rows;
            try (Cluster cluster = client.connect()) {
                rows = cluster.faults().list().stream().map(Row::of).toList();
            }
            if (json) {
                Json.print(Map.of("faults", rows), spec.commandLine().getOut());
            } else {
                Table table = new Table("NAME", "ACTION", "MATCHES", "HITS", "HELD", "UNTIL", "RULE");
                rows.forEach(row -> table.row(
                        row.name,
                        row.action,
                        row.matches,
                        row.hits,
                        row.held,
                        row.endsWithClient ? "client ends" : "removed",
                        row.description));
                table.print(spec.commandLine().getOut());
            }
            return ExitCode.OK;
        }
    }

    @Command(name = "remove", description = "End faults. The frames that they keep go on, and their links come up.")
    static final class RemoveCommand implements Callable<Integer> {
        @Spec
        CommandSpec spec;

        @Parameters(paramLabel = "NAME", description = "The faults to remove.")
        List<String> names = new ArrayList<>();

        @Option(names = "--all", description = "With no NAME, remove every fault.")
        boolean all;

        @Mixin
        ClientOptions client;

        @Override
        public Integer call() {
            if (names.isEmpty() && !all) {
                throw new ParameterException(spec.commandLine(), "Name a fault, or give --all");
            }
            try (Cluster cluster = client.connect()) {
                Faults faults = cluster.faults();
                // All are looked up first, so that a mistyped name removes none.
                List<FaultStatus> doomed = names.isEmpty()
                        ? faults.list()
                        : names.stream().distinct().map(faults::status).toList();
                for (FaultStatus fault : doomed) {
                    long hits = faults.remove(fault.name()).hits();
                    spec.commandLine().getOut().println("removed " + fault.name() + " after " + count(hits, "hit"));
                }
            }
            return ExitCode.OK;
        }
    }

    @Command(name = "release", description = "Send on the frames that a hold fault holds. It goes on holding.")
    static final class ReleaseCommand implements Callable<Integer> {
        @Spec
        CommandSpec spec;

        @Parameters(paramLabel = "NAME", description = "The fault.")
        String name = "";

        @Option(
                names = "--count",
                paramLabel = "N",
                converter = Converters.Count.class,
                description = "Only this many, oldest first.")
        int most = Integer.MAX_VALUE;

        @Option(names = "--discard", description = "Drop the frames instead.")
        boolean discard;

        @Mixin
        ClientOptions client;

        @Override
        public Integer call() {
            try (Cluster cluster = client.connect()) {
                int frames = discard
                        ? cluster.faults().discard(name, most)
                        : cluster.faults().release(name, most);
                spec.commandLine().getOut().println((discard ? "discarded " : "released ") + count(frames, "frame"));
            }
            return ExitCode.OK;
        }
    }

    private static String count(long number, String noun) {
        return number + " " + noun + (number == 1 ? "" : "s");
    }
}
