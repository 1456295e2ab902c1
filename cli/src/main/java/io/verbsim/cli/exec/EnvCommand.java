package io.verbsim.cli.exec;

import io.verbsim.cli.options.ClientOptions;
import io.verbsim.cli.output.Json;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "env",
        description = {
            "Print the variables that put a process on a node, as exec does.",
            "A shell takes them by: eval \"$(verbsim env NODE)\""
        })
public final class EnvCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Parameters(paramLabel = "NODE", description = "The name of the node.")
    String node;

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    @Mixin
    ClientOptions client;

    /** A token is a secret, and this output may well end up in a log or a shared file. */
    @Override
    public Integer call() throws IOException {
        Map<String, String> variables = new TreeMap<>(Placement.variables(client, node, new NativeFiles()));
        variables.remove("VERBSIM_TOKEN");
        PrintWriter out = spec.commandLine().getOut();
        if (json) {
            Json.print(variables, out);
        } else {
            out.print(Placement.script(variables));
            out.flush();
        }
        return ExitCode.OK;
    }
}
