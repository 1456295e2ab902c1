package io.verbsim.cli;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import com.google.common.collect.Iterables;
import io.verbsim.cli.options.ClientOptions;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.IDefaultValueProvider;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;

/** Gives every flag a variable: {@code --link-port} has {@code VERBSIM_LINK_PORT}. An empty one counts as unset. */
final class Variables implements IDefaultValueProvider {
    private static final String PREFIX = "VERBSIM_";

    /** Their own flags reuse words of other commands: in an agent's container, VERBSIM_NAME must not name a fault. */
    private static final Set<String> QUALIFIED = Set.of("capture", "fault", "flows", "perf");

    private static final CommandSpec SHARED = CommandSpec.forAnnotatedObject(new ClientOptions());

    private final Map<String, String> environment;

    Variables(Map<String, String> environment) {
        this.environment = environment;
    }

    @Override
    public @Nullable String defaultValue(ArgSpec argument) {
        return nameOf(argument).map(environment::get).map(Strings::emptyToNull).orElse(null);
    }

    /** The variable that holds the value at fault, if one does. */
    Optional<String> blame(ParameterException error) {
        return nameOf(error.getArgSpec())
                .filter(name ->
                        environment.containsKey(name) && environment.get(name).equals(error.getValue()));
    }

    /** Help shows the built-in default, and never the value of a variable. */
    static void showInHelp(CommandSpec command) {
        for (OptionSpec option : List.copyOf(command.options())) {
            nameOf(option).ifPresent(name -> {
                String fallback = option.defaultValue() == null ? "" : "default: " + option.defaultValue() + ", ";
                command.remove(option);
                command.addOption(option.toBuilder()
                        .description(String.join(" ", option.description()), "[" + fallback + "env: " + name + "]")
                        .build());
            });
        }
    }

    private static Optional<String> nameOf(@Nullable ArgSpec argument) {
        if (!(argument instanceof OptionSpec option) || option.usageHelp() || option.versionHelp()) {
            return Optional.empty();
        }
        String flag = option.longestName();
        String command = Iterables.get(Splitter.on(' ').split(option.command().qualifiedName()), 1, "");
        boolean own = QUALIFIED.contains(command) && !flag.equals("--json") && SHARED.findOption(flag) == null;
        String words = (own ? command + "-" : "") + flag.substring(2);
        return Optional.of(PREFIX + Ascii.toUpperCase(words.replace('-', '_')));
    }
}
