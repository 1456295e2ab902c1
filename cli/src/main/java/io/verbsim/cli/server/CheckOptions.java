package io.verbsim.cli.server;

import io.verbsim.agent.check.CheckSettings;
import io.verbsim.agent.check.Suppression;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** What the checker keeps quiet about. */
public final class CheckOptions {
    static final class Suppressed implements ITypeConverter<Suppression> {
        @Override
        public Suppression convert(String text) {
            try {
                return Suppression.parse(text);
            } catch (IllegalArgumentException e) {
                throw new TypeConversionException(e.getMessage());
            }
        }
    }

    /** The flag that turns it on, for the commands that do not always run it. */
    public static final class Switch {
        @Option(
                names = "--check",
                description = "Run the checker, which reports races and other mistakes that a card usually hides.")
        public boolean on;
    }

    @Option(
            names = "--suppress",
            paramLabel = "CODE[:FUNCTION]",
            split = ",",
            converter = Suppressed.class,
            description =
                    "Leave out the checker's findings with this code, or only those with this function in a stack.")
    List<Suppression> suppressions = new ArrayList<>();

    public CheckSettings settings(boolean on) {
        return new CheckSettings(on, List.copyOf(suppressions));
    }
}
