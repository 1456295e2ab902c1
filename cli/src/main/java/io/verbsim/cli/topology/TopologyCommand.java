package io.verbsim.cli.topology;

import io.verbsim.cli.options.ClientOptions;
import io.verbsim.cli.options.ConfigOption;
import io.verbsim.cli.output.Json;
import io.verbsim.internal.PageGrpc;
import io.verbsim.internal.ReadCongestionRequest;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.internal.Transport;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(name = "topology", description = "Check a fabric file and show its shape, or that of the running fabric.")
public final class TopologyCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Parameters(
            arity = "0..1",
            paramLabel = "FILE",
            description = "A fabric file, or a topology of ibnetdiscover, iblinkinfo, ibsim, Slurm, HPCC or SimAI.")
    @Nullable
    Path file;

    @Mixin
    ClientOptions client;

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    @Option(names = "--dot", description = "Print a graph for Graphviz.")
    boolean dot;

    @Override
    public Integer call() throws IOException {
        if (json && dot) {
            throw new ParameterException(spec.commandLine(), "--json and --dot cannot both be given");
        }
        TopologyReport report = file != null ? TopologyReport.of(ConfigOption.read(file)) : running();
        PrintWriter out = spec.commandLine().getOut();
        if (json) {
            Json.print(report, out);
        } else if (dot) {
            Graphviz.print(report, out);
        } else {
            report.printTable(out);
        }
        return ExitCode.OK;
    }

    private TopologyReport running() {
        try (Cluster cluster = client.connect();
                Transport transport = client.transport()) {
            return TopologyReport.of(cluster)
                    .with(PageGrpc.newBlockingStub(transport.channel(client.fabric.toString()))
                            .withDeadlineAfter(client.timeout)
                            .readCongestion(ReadCongestionRequest.getDefaultInstance()));
        }
    }
}
