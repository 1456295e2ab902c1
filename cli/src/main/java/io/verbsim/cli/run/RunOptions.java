package io.verbsim.cli.run;

import com.google.common.collect.Lists;
import io.verbsim.cli.fault.FaultOptions;
import io.verbsim.cli.server.CheckOptions;
import io.verbsim.cli.server.ClusterOptions;
import io.verbsim.sdk.FaultSpec;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** What {@code run} and {@code hunt} are to run, and where. */
final class RunOptions {
    private static final int MAX_PROGRAMS = 1024;

    @Spec(Spec.Target.MIXEE)
    CommandSpec spec;

    @Option(
            names = "--server",
            arity = "2",
            paramLabel = "NODE COMMAND",
            hideParamSyntax = true,
            description =
                    "A program that listens, on TCP or through librdmacm. It is stopped when the --on programs have ended.")
    List<String> servers = new ArrayList<>();

    @Option(
            names = "--on",
            arity = "2",
            paramLabel = "NODE COMMAND",
            hideParamSyntax = true,
            description = "A program to run to its end. At least one is required.")
    List<String> clients = new ArrayList<>();

    @Mixin
    ClusterOptions nodes;

    @Option(
            names = "--fault",
            paramLabel = "FAULT",
            description =
                    "The words of a 'fault add', such as 'drop --probability 0.01'. It is added when the --on programs start.")
    List<String> faults = new ArrayList<>();

    @Mixin
    CheckOptions findings;

    @Option(names = "--allow-no-frames", description = "Pass even if no frame crossed the fabric.")
    boolean allowNoFrames;

    @Option(
            names = "--out",
            paramLabel = "DIR",
            description = "Keep report.html, the programs' logs, a capture and the explanation in this directory.")
    @Nullable
    Path out;

    @Option(
            names = "--json",
            description = "Print the result as JSON. The programs' output then goes to standard error.")
    boolean json;

    /** The servers come first. */
    List<Program.Order> orders() {
        List<Program.Order> orders =
                Stream.concat(orders(servers, true), orders(clients, false)).toList();
        if (clients.isEmpty() || orders.size() > MAX_PROGRAMS) {
            throw badUsage(
                    clients.isEmpty()
                            ? "Name a program with --on NODE COMMAND"
                            : "A run takes at most " + MAX_PROGRAMS + " programs");
        }
        return orders;
    }

    List<FaultSpec> faultSpecs() {
        return faults.stream()
                .map(words -> FaultOptions.parse(words, spec.commandLine()))
                .toList();
    }

    /** Where the programs' standard output is shown. */
    PrintStream output() {
        return json ? System.err : System.out;
    }

    ParameterException badUsage(String sentence) {
        return new ParameterException(spec.commandLine(), sentence);
    }

    void say(String line) {
        spec.commandLine().getErr().println(spec.qualifiedName() + ": " + line);
    }

    private static Stream<Program.Order> orders(List<String> words, boolean server) {
        return Lists.partition(words, 2).stream().map(pair -> new Program.Order(pair.get(0), pair.get(1), server));
    }
}
