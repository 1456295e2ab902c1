package io.verbsim.cli.exec;

import com.google.common.collect.Lists;
import io.verbsim.cli.options.ClientOptions;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Stack;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.IParameterConsumer;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(name = "exec", description = "Run an unmodified RDMA program on an mlx4 or hns node of this machine.")
public final class ExecCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Option(names = "--node", paramLabel = "NODE", required = true, description = "The name of the node. Required.")
    String node;

    @Mixin
    ClientOptions client;

    @Parameters(
            paramLabel = "PROGRAM",
            arity = "1..*",
            parameterConsumer = Rest.class,
            description = "The program and its arguments.")
    List<String> program = new ArrayList<>();

    /** Returns only if the program cannot be started. */
    @Override
    public Integer call() throws IOException {
        NativeFiles files = new NativeFiles();
        Replacement replacement = new Replacement();
        Replacement.Failure failure =
                replacement.become(program, files.library, Placement.variables(client, node, files));
        spec.commandLine().getErr().println(spec.qualifiedName() + ": " + program.get(0) + ": " + failure.why());
        return failure.status();
    }

    /** From the program's name on, every word is the program's, even one that looks like a flag. */
    static final class Rest implements IParameterConsumer {
        @Override
        public void consumeParameters(Stack<String> words, ArgSpec argument, CommandSpec command) {
            argument.setValue(List.copyOf(Lists.reverse(words)));
            words.clear();
        }
    }
}
