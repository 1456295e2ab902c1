package io.verbsim.cli;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.io.Resources;
import io.verbsim.cli.exec.EnvCommand;
import io.verbsim.cli.exec.ExecCommand;
import io.verbsim.cli.fault.FaultCommand;
import io.verbsim.cli.flows.FlowsCommand;
import io.verbsim.cli.inspect.CaptureCommand;
import io.verbsim.cli.inspect.CountersCommand;
import io.verbsim.cli.inspect.DevinfoCommand;
import io.verbsim.cli.inspect.ExplainCommand;
import io.verbsim.cli.inspect.NodesCommand;
import io.verbsim.cli.inspect.QpsCommand;
import io.verbsim.cli.inspect.RegionsCommand;
import io.verbsim.cli.inspect.RingsCommand;
import io.verbsim.cli.perf.PerfCommand;
import io.verbsim.cli.run.HuntCommand;
import io.verbsim.cli.run.RunCommand;
import io.verbsim.cli.server.AgentCommand;
import io.verbsim.cli.server.FabricCommand;
import io.verbsim.cli.server.UpCommand;
import io.verbsim.cli.topology.RouteCommand;
import io.verbsim.cli.topology.TopologyCommand;
import io.verbsim.cli.traffic.WorkloadCommand;
import io.verbsim.cli.ui.UiCommand;
import io.verbsim.fabric.topology.BadFileException;
import io.verbsim.sdk.Errno;
import io.verbsim.sdk.RefusedException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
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
import picocli.CommandLine.Parameters;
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
        usageHelpWidth = 100)
final class Verbsim implements Callable<Integer> {
    private static final List<Class<?>> COMMANDS = List.of(
            DemoCommand.class,
            RunCommand.class,
            HuntCommand.class,
            FlowsCommand.class,
            UpCommand.class,
            FabricCommand.class,
            AgentCommand.class,
            UiCommand.class,
            NodesCommand.class,
            DevinfoCommand.class,
            PerfCommand.class,
            ExecCommand.class,
            EnvCommand.class,
            WorkloadCommand.class,
            SoakCommand.class,
            CountersCommand.class,
            QpsCommand.class,
            RingsCommand.class,
            RegionsCommand.class,
            ExplainCommand.class,
            TopologyCommand.class,
            RouteCommand.class,
            FaultCommand.class,
            CaptureCommand.class,
            CompletionCommand.class,
            Help.class);

    @Spec
    CommandSpec spec;

    /** Has the commands that these arguments can need. */
    static CommandLine commandLine(Map<String, String> environment, String... arguments) {
        Variables variables = new Variables(environment);
        CommandLine line = new CommandLine(new Verbsim());
        needed(arguments).forEach(line::addSubcommand);
        line.setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setDefaultValueProvider(variables)
                .setParameterExceptionHandler((error, args) -> badUsage(error, variables))
                .setExecutionExceptionHandler(Verbsim::failure);
        showVariables(line);
        CommandGroups.install(line.getCommandSpec().usageMessage());
        return line;
    }

    /** Setting up all commands takes longer than most take to run. Help and completion list them all. */
    private static List<Class<?>> needed(String[] arguments) {
        List<Class<?>> named = COMMANDS.stream()
                .filter(command -> arguments.length > 0 && command != CompletionCommand.class && command != Help.class)
                .filter(command -> command.getAnnotation(Command.class).name().equals(arguments[0]))
                .toList();
        return named.isEmpty() ? COMMANDS : named;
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
        String cause = CharMatcher.is('.').trimTrailingFrom(String.valueOf(error.getMessage()))
                + variables.blame(error).map(name -> ", as set by " + name).orElse("");
        String advice = "see '" + command.getCommandSpec().qualifiedName() + " --help'";
        if (error instanceof UnmatchedArgumentException unmatched) {
            if (command.getParent() == null && !unmatched.isUnknownOption()) {
                cause = "Unknown command: '" + unmatched.getUnmatched().get(0) + "'";
            }
            // Picocli offers whatever shares a pair of letters.
            String typed = initial(unmatched.getUnmatched().get(0));
            advice = unmatched.getSuggestions().stream()
                    .filter(near -> initial(near).equals(typed))
                    .findFirst()
                    .map(near -> "did you mean '" + near + "'?")
                    .orElse(advice);
        }
        complain(command, cause + "; " + advice);
        return ExitCode.USAGE;
    }

    private static String initial(String word) {
        return Ascii.truncate(Ascii.toLowerCase(CharMatcher.is('-').trimLeadingFrom(word)), 1, "");
    }

    private static int failure(Exception error, CommandLine command, ParseResult parsed) {
        Throwable cause =
                error instanceof CompletionException ? Objects.requireNonNullElse(error.getCause(), error) : error;
        LoggerFactory.getLogger(Verbsim.class).debug("The command failed", cause);
        if (cause instanceof RefusedException refused) {
            complain(command, refused.sentence());
            return refused.errno() == Errno.EINVAL ? ExitCode.USAGE : ExitCode.SOFTWARE;
        }
        complain(command, Objects.requireNonNullElse(cause.getMessage(), cause.toString()));
        return cause instanceof BadFileException ? ExitCode.USAGE : ExitCode.SOFTWARE;
    }

    private static void complain(CommandLine command, String sentence) {
        command.getErr().println(command.getCommandSpec().qualifiedName() + ": " + sentence);
    }

    @Command(name = "help", description = "Show the help of a command.")
    static final class Help implements Runnable {
        @Spec
        CommandSpec spec;

        @Parameters(paramLabel = "COMMAND", description = "Such as 'up' or 'fault add'.")
        List<String> words = List.of();

        @Override
        public void run() {
            CommandLine command = spec.root().commandLine();
            for (String word : words) {
                command = command.getSubcommands().get(word);
                if (command == null) {
                    throw new ParameterException(spec.root().commandLine(), "Unknown command: '" + word + "'");
                }
            }
            command.usage(spec.commandLine().getOut());
        }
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
