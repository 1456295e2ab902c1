package io.verbsim.cli.fault;

import io.verbsim.cli.options.ClientOptions;
import io.verbsim.cli.output.Json;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.FaultSpec;
import io.verbsim.sdk.FaultStatus;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "add",
        description = {
            "Add a fault that lasts until it is removed, and print its name.",
            "A frame must fit all the selectors. With none of --probability, --nth and --every, each match is a hit."
        })
final class FaultAddCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Mixin
    FaultOptions options;

    @Option(names = "--json", description = "Print the fault as JSON.")
    boolean json;

    @Mixin
    ClientOptions client;

    @Override
    public Integer call() throws IOException {
        FaultSpec fault = options.fault();
        FaultStatus added;
        try (Cluster cluster = client.connect()) {
            added = cluster.faults().addLasting(fault);
        }
        if (json) {
            Json.print(FaultCommand.Row.of(added), spec.commandLine().getOut());
        } else {
            spec.commandLine().getOut().println(added.name());
        }
        return ExitCode.OK;
    }
}
