package io.verbsim.cli.inspect;

import io.verbsim.cli.options.ClientOptions;
import io.verbsim.cli.output.Json;
import io.verbsim.cli.output.Table;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.RegionInfo;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "regions",
        description = "List the memory regions of all clients of a node, with their keys and rights.")
public final class RegionsCommand implements Callable<Integer> {
    /** In the order of the bits of {@code ibv_access_flags}. */
    private static final List<String> RIGHTS =
            List.of("LOCAL_WRITE", "REMOTE_WRITE", "REMOTE_READ", "REMOTE_ATOMIC", "MW_BIND", "ZERO_BASED");

    @Spec
    CommandSpec spec;

    @Parameters(paramLabel = "NODE", description = "The name of the node.")
    String node;

    @Mixin
    ClientOptions client;

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    /** Its components are the keys of {@code --json}. */
    record Row(
            int mr,
            int pd,
            String lkey,
            String rkey,
            String address,
            long length,
            List<String> access,
            @Nullable String program,
            @Nullable Integer pid) {
        static Row of(RegionInfo region) {
            return new Row(
                    region.number(),
                    region.pdNumber(),
                    "0x" + Integer.toHexString(region.lkey()),
                    "0x" + Integer.toHexString(region.rkey()),
                    "0x" + Long.toHexString(region.address()),
                    region.length(),
                    IntStream.range(0, RIGHTS.size())
                            .filter(bit -> (region.accessFlags() >>> bit & 1) != 0)
                            .mapToObj(RIGHTS::get)
                            .toList(),
                    region.program().orElse(null),
                    Json.orNull(region.pid()));
        }
    }

    @Override
    public Integer call() throws IOException {
        List<Row> rows;
        try (Cluster cluster = client.connect()) {
            rows = cluster.regions(node).stream().map(Row::of).toList();
        }
        if (json) {
            Json.print(Map.of("regions", rows), spec.commandLine().getOut());
        } else {
            Table table = new Table("MR", "PD", "LKEY", "RKEY", "ADDRESS", "LENGTH", "ACCESS", "OWNER");
            rows.forEach(row -> table.row(
                    row.mr,
                    row.pd,
                    row.lkey,
                    row.rkey,
                    row.address,
                    row.length,
                    row.access.isEmpty() ? "-" : String.join(",", row.access),
                    QpRow.owner(row.program, row.pid)));
            table.print(spec.commandLine().getOut());
        }
        return ExitCode.OK;
    }
}
