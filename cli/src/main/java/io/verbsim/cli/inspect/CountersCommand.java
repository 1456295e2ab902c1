package io.verbsim.cli.inspect;

import io.verbsim.cli.options.ClientOptions;
import io.verbsim.cli.output.Json;
import io.verbsim.cli.output.Table;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Counters;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "counters",
        description = "Show the counters of ports, nodes and links, under the names that Linux uses.")
public final class CountersCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Parameters(arity = "0..1", paramLabel = "NODE", description = "Only this node, its port and its link.")
    @Nullable
    String node;

    @Mixin
    ClientOptions client;

    @Option(names = "--all", description = "Also show the counters that are zero, as --json does.")
    boolean all;

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    record Group(
            String scope,
            String name,
            @Nullable String from,
            @Nullable String to,
            Map<String, Long> values) {
        static Group of(Counters counters) {
            return new Group(
                    counters.scope().name().toLowerCase(Locale.ROOT),
                    counters.name(),
                    counters.from().orElse(null),
                    counters.to().orElse(null),
                    counters.values());
        }
    }

    @Override
    public Integer call() throws IOException {
        List<Group> groups;
        try (Cluster cluster = client.connect()) {
            groups = (node == null ? cluster.counters() : cluster.counters(node))
                    .stream().map(Group::of).toList();
        }
        PrintWriter out = spec.commandLine().getOut();
        if (json) {
            Json.print(Map.of("counters", groups), out);
            return ExitCode.OK;
        }
        Table table = new Table("SCOPE", "NAME", "SENDER", "COUNTER", "VALUE");
        for (Group group : groups) {
            group.values.forEach((counter, value) -> {
                if (all || value != 0) {
                    table.row(group.scope, group.name, Objects.requireNonNullElse(group.from, "-"), counter, value);
                }
            });
        }
        table.print(out);
        return ExitCode.OK;
    }
}
