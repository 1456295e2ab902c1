package io.verbsim.cli.run;

import com.google.common.base.Ascii;
import io.verbsim.agent.timing.Choice;
import io.verbsim.agent.timing.Plan;
import io.verbsim.cli.options.Converters;
import io.verbsim.cli.output.Json;
import io.verbsim.cli.process.StopSignal;
import io.verbsim.cli.server.CheckOptions;
import io.verbsim.runtime.incident.Words;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "run",
        description = {
            "Test programs on a cluster of their own, and say why if they fail or hang.",
            "Each COMMAND is one string, which sh runs. Servers start in order, each once the one before it listens. Then the"
                    + " --on programs run together."
        })
public final class RunCommand implements Callable<Integer> {
    /** The value of {@code --timing} that leaves the choices to the seed. */
    static final String SEEDED = "seeded";

    @Mixin
    RunOptions options;

    @Mixin
    CheckOptions.Switch check;

    @Option(
            names = "--seed",
            paramLabel = "N",
            description = "Fix the random choices of the faults and of --timing. By default they are new each time.")
    @Nullable
    Long seed;

    @Option(
            names = "--timing",
            paramLabel = "seeded|CHOICE",
            split = ",",
            description =
                    "Add delays that a card might have: those of the seed, or a list that 'verbsim hunt' has printed.")
    List<String> timing = new ArrayList<>();

    @Option(
            names = "--time-limit",
            paramLabel = "TIME",
            defaultValue = "300s",
            converter = Converters.Time.class,
            description = "Fail if the programs take longer; 0 for no limit.")
    Duration timeLimit;

    @Override
    public Integer call() throws IOException {
        long chosen =
                Objects.requireNonNullElseGet(seed, () -> (long) new SplittableRandom().nextInt(Integer.MAX_VALUE));
        Plan plan = plan(chosen);
        if (!check.on && options.spec.commandLine().getParseResult().hasMatchedOption("--suppress")) {
            throw options.badUsage("--suppress needs --check");
        }
        try (StopSignal signal = new StopSignal()) {
            signal.exitWith(ExitCode.SOFTWARE);
            Result result;
            Artifacts artifacts;
            try (Stage stage = new Stage(options, check.on, chosen, signal::received)) {
                if (plan instanceof Plan.Listed listed) {
                    listed.choices().forEach(choice -> stage.requireNode(choice.node()));
                }
                artifacts = new Artifacts(options.out);
                result = stage.run(new Stage.Terms(
                        chosen,
                        plan,
                        timeLimit,
                        new Transcript(options.output(), System.err, options.out),
                        artifacts,
                        options::say));
                if (plan instanceof Plan.Listed listed) {
                    List<Choice> made = stage.choices();
                    listed.choices().stream()
                            .filter(choice -> !made.contains(choice))
                            .forEach(choice -> options.say(
                                    "the run never came to the moment of " + choice + ", so that delay had no effect"));
                }
            }
            options.say(
                    (result.ok() ? "passed" : "failed") + ", with " + Words.count(result.frames(), "frame") + " and "
                            + result.bytes() + " bytes across the fabric"
                            + (plan instanceof Plan.Seeded ? ", and --seed " + chosen : ""));
            artifacts.keep(result);
            artifacts.report("run", result);
            if (options.json) {
                Json.print(result, options.spec.commandLine().getOut());
            }
            return result.ok() ? ExitCode.OK : ExitCode.SOFTWARE;
        }
    }

    private @Nullable Plan plan(long chosen) {
        if (timing.size() == 1 && Ascii.equalsIgnoreCase(timing.get(0).strip(), SEEDED)) {
            return new Plan.Seeded(chosen);
        }
        try {
            return timing.isEmpty()
                    ? null
                    : new Plan.Listed(timing.stream()
                            .map(String::strip)
                            .map(Choice::parse)
                            .toList());
        } catch (IllegalArgumentException e) {
            throw options.badUsage("--timing takes 'seeded' or a list of choices, and " + e.getMessage());
        }
    }
}
