package io.verbsim.cli.inspect;

import io.verbsim.cli.options.ClientOptions;
import io.verbsim.cli.output.Json;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Context;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(name = "devinfo", description = "Show the device of a node, as ibv_devinfo does.")
public final class DevinfoCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Parameters(paramLabel = "NODE", description = "The name of the node.")
    String node;

    @Mixin
    ClientOptions client;

    @Option(
            names = {"-v", "--verbose"},
            description = "Add the device's limits and operations.")
    boolean verbose;

    @Option(names = "--json", description = "Print JSON, which always has everything.")
    boolean json;

    @Override
    public Integer call() throws IOException {
        DeviceReport report;
        try (Cluster cluster = client.connect();
                Context context = cluster.open(node)) {
            report = new DeviceReport(context);
        }
        PrintWriter out = spec.commandLine().getOut();
        if (json) {
            Json.print(report.values(), out);
        } else {
            report.print(verbose, out);
        }
        return ExitCode.OK;
    }
}
