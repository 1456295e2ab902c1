package io.verbsim.cli;

import com.google.common.io.Resources;
import io.verbsim.fabric.topology.BadFileException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionException;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.Spec;
import picocli.CommandLine.UnmatchedArgumentException;

/** The list of commands, and what they all share: help, variables, and errors of one sentence. */
@Command(
        name = "verbsim",
        description = "A networked RDMA fabric simulator.",
        scope = ScopeType.INHERIT,
        mixinStandardHelpOptions = true,
        versionProvider = Verbsim.Version.class,
        sortOptions = false,
        abbreviateSynopsis = true,
        usageHelpWidth = 100,
        subcommands = {
            DemoCommand.class,
            UpCommand.class,
            FabricCommand.class,
            AgentCommand.class,
            NodesCommand.class,
            DevinfoCommand.class,
            PerfCommand.class,
            ExecCommand.class,
            WorkloadCommand.class,
            SoakCommand.class,
            CountersCommand.class,
            QpsCommand.class,
            RingsCommand.class,
            ExplainCommand.class,
            TopologyCommand.class,
            RouteCommand.class,
            FaultCommand.class,
            CaptureCommand.class,
            CompletionCommand.class
        })
final class Verbsim implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    static CommandLine commandLine(Map<String, String> environment) {
        Variables variables = new Variables(environment);
        CommandLine line = new CommandLine(new Verbsim())
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setDefaultValueProvider(variables)
                .setParameterExceptionHandler((error, args) -> badUsage(error, variables))
                .setExecutionExceptionHandler(Verbsim::failure);
        showVariables(line);
        return line;
    }

    private static void showVariables(CommandLine parent) {
        for (CommandLine command : parent.getSubcommands().values()) {
            Variables.showInHelp(command.getCommandSpec());
            showVariables(command);
        }
    }

    @Override
    public Integer call() {
        spec.commandLine().usage(spec.commandLine().getErr());
        return ExitCode.USAGE;
    }

    private static int badUsage(ParameterException error, Variables variables) {
        CommandLine command = error.getCommandLine();
        String cause = error.getMessage()
                + variables.blame(error).map(name -> ", as set by " + name).orElse("");
        String advice = "see '" + command.getCommandSpec().qualifiedName() + " --help'";
        if (error instanceof UnmatchedArgumentException unmatched) {
            if (command.getParent() == null && !unmatched.isUnknownOption()) {
                cause = "Unknown command: '" + unmatched.getUnmatched().get(0) + "'";
            }
            advice = unmatched.getSuggestions().stream()
                    .findFirst()
                    .map(near -> "did you mean '" + near + "'?")
                    .orElse(advice);
        }
        complain(command, cause + "; " + advice);
        return ExitCode.USAGE;
    }

    private static int failure(Exception error, CommandLine command, ParseResult parsed) {
        Throwable cause =
                error instanceof CompletionException ? Objects.requireNonNullElse(error.getCause(), error) : error;
        LoggerFactory.getLogger(Verbsim.class).debug("The command failed", cause);
        complain(command, Objects.requireNonNullElse(cause.getMessage(), cause.toString()));
        return cause instanceof BadFileException ? ExitCode.USAGE : ExitCode.SOFTWARE;
    }

    private static void complain(CommandLine command, String sentence) {
        command.getErr().println(command.getCommandSpec().qualifiedName() + ": " + sentence);
    }

    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() throws IOException {
            String version =
                    Resources.toString(Resources.getResource(Verbsim.class, "version.txt"), StandardCharsets.UTF_8);
            return new String[] {"verbsim " + version.strip()};
        }
    }
}
