package io.verbsim.cli.topology;

import io.verbsim.cli.options.ClientOptions;
import io.verbsim.cli.output.Json;
import io.verbsim.cli.output.Table;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Route;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(name = "route", description = "Show the shortest paths between two nodes, over the links that are up.")
public final class RouteCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Parameters(index = "0", paramLabel = "FROM", description = "The node that sends.")
    String from;

    @Parameters(index = "1", paramLabel = "TO", description = "The node that receives.")
    String to;

    @Mixin
    ClientOptions client;

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    record Report(List<PathRow> paths, long pathCount) {}

    record PathRow(List<String> stations, @Nullable Long bitsPerSecond, long latencyNs, int mtu, List<LinkRow> links) {
        static PathRow of(Route.Path path) {
            return new PathRow(
                    path.stations(),
                    Json.orNull(path.bitsPerSecond()),
                    path.latency().toNanos(),
                    path.mtu(),
                    path.links().stream().map(LinkRow::of).toList());
        }

        String way() {
            StringBuilder way = new StringBuilder(stations.get(0));
            for (int hop = 0; hop < links.size(); hop++) {
                LinkRow link = links.get(hop);
                way.append(link.needsItsName() ? " >[" + link.name() + "]> " : " > ")
                        .append(stations.get(hop + 1));
            }
            return way.toString();
        }
    }

    @Override
    public Integer call() throws IOException {
        Route route;
        try (Cluster cluster = client.connect()) {
            route = cluster.route(from, to);
        }
        List<PathRow> paths = route.paths().stream().map(PathRow::of).toList();
        PrintWriter out = spec.commandLine().getOut();
        if (json) {
            Json.print(new Report(paths, route.pathCount()), out);
        } else if (!paths.isEmpty()) {
            Table table = new Table("HOPS", "RATE", "LATENCY", "MTU", "PATH");
            paths.forEach(path -> table.row(
                    path.links.size(),
                    LinkRow.rate(path.bitsPerSecond),
                    LinkRow.latency(path.latencyNs),
                    path.mtu,
                    path.way()));
            table.print(out);
            if (route.pathCount() > paths.size()) {
                out.println("and " + (route.pathCount() - paths.size()) + " more");
            }
        }
        route.obstacle().ifPresent(why -> {
            throw new IllegalStateException("there is no path from " + from + " to " + to + ": " + why);
        });
        return ExitCode.OK;
    }
}
