package io.verbsim.cli.run;

import com.google.common.base.Enums;
import com.google.common.base.Joiner;
import com.google.common.base.Stopwatch;
import com.google.common.collect.Lists;
import io.verbsim.agent.check.CheckCause;
import io.verbsim.agent.timing.Choice;
import io.verbsim.agent.timing.Plan;
import io.verbsim.cli.options.Converters;
import io.verbsim.cli.output.Json;
import io.verbsim.cli.output.Shell;
import io.verbsim.cli.process.StopSignal;
import io.verbsim.runtime.incident.Words;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;

@Command(
        name = "hunt",
        description = {
            "Run programs again and again, with the checker and under legal but awkward timing, until they fail.",
            "It then finds the few delays that matter, and prints a 'verbsim run' line that shows the failure again."
        })
public final class HuntCommand implements Callable<Integer> {
    private static final Duration REPORT_EVERY = Duration.ofSeconds(2);

    /** The flags that mean nothing to {@code run}, or that the printed line sets by itself. */
    private static final Set<String> NOT_REPEATED =
            Set.of("--runs", "--shard", "--shrink-time", "--seed", "--time-limit", "--out", "--json");

    @Mixin
    RunOptions options;

    @Option(
            names = "--runs",
            paramLabel = "N",
            defaultValue = "100",
            converter = Runs.class,
            description = "How many seeds to try, in all shards together.")
    int runs;

    @Option(
            names = "--seed",
            paramLabel = "N",
            defaultValue = "1",
            description = "The first seed. The others count up from it.")
    long firstSeed;

    @Option(
            names = "--shard",
            paramLabel = "I/N",
            defaultValue = "1/1",
            converter = Shard.Reader.class,
            description = "Try only every Nth seed, from the Ith on. Shard 0 is the same as shard N.")
    Shard shard;

    @Option(
            names = "--time-limit",
            paramLabel = "TIME",
            defaultValue = "60s",
            converter = Converters.Time.class,
            description = "Fail if one run takes longer; 0 for no limit.")
    Duration timeLimit;

    @Option(
            names = "--shrink-time",
            paramLabel = "TIME",
            defaultValue = "120s",
            converter = Converters.Time.class,
            description = "How long to look for the few delays that matter.")
    Duration shrinkTime;

    static final class Runs extends Converters.Range {
        Runs() {
            super("a number of runs", 1, 1_000_000_000);
        }
    }

    /** The keys of {@code --json}. The timing is in words. */
    record Outcome(
            int runs,
            boolean found,
            @Nullable Long seed,
            List<Finding> findings,
            List<Finding> notes,
            List<String> timing,
            @Nullable String reproduce) {}

    /** A run, and what its programs have printed. */
    private record Trial(Result result, Recording output) {}

    /** A failure, and the timing to show it with. There are no repeats unless that has been seen to work. */
    private record Catch(Trial trial, int run, List<Choice> choices, int repeats) {
        Plan plan() {
            return repeats > 0 ? new Plan.Listed(choices) : new Plan.Seeded(trial.result.seed());
        }
    }

    /** Runs from the first failure on. */
    private final Stopwatch shrinking = Stopwatch.createUnstarted();

    private @Nullable Trial latestFailure;

    @Override
    public Integer call() throws IOException {
        if (shard.share(runs) == 0) {
            throw options.badUsage("--runs " + runs + " leaves no run for this one of " + shard.count() + " shards");
        }
        try (StopSignal signal = new StopSignal()) {
            signal.exitWith(ExitCode.SOFTWARE);
            Outcome outcome;
            try (Stage stage = new Stage(options, true, firstSeed, signal::received)) {
                Artifacts artifacts = new Artifacts(options.out);
                outcome = hunt(stage, artifacts, signal);
                if (!outcome.found) {
                    artifacts.look(stage.address(), Instant.now());
                }
                artifacts.report("hunt", outcome);
            }
            if (options.json) {
                Json.print(outcome, options.spec.commandLine().getOut());
            }
            return outcome.found || signal.received() ? ExitCode.SOFTWARE : ExitCode.OK;
        }
    }

    private Outcome hunt(Stage stage, Artifacts artifacts, StopSignal signal) throws IOException {
        Stopwatch clock = Stopwatch.createStarted();
        Duration reported = Duration.ZERO;
        int done = 0;
        List<Finding> notes = List.of();
        // A run may fail by chance, and not by its choices. A later seed may then give a failure that can be repeated.
        Catch caught = null;
        for (long run = shard.first(); run < runs && (caught == null || !timeIsUp()); run += shard.count()) {
            long seed = firstSeed + run;
            Trial trial = attempt(stage, seed, new Plan.Seeded(seed));
            if (signal.received()) {
                break;
            }
            done++;
            if (!trial.result.ok()) {
                options.say("run " + done + " failed, with seed " + seed + "; looking for the timing that matters");
                Catch next = shrink(stage, trial, done, signal);
                if (next.repeats > 0) {
                    return report(stage, next, artifacts);
                }
                caught = Objects.requireNonNullElse(caught, next);
                continue;
            }
            notes = done == 1 ? trial.result.notes() : notes;
            if (clock.elapsed().minus(reported).compareTo(REPORT_EVERY) >= 0) {
                reported = clock.elapsed();
                options.say(done + " of " + shard.share(runs) + " runs done, in " + Words.duration(reported.toNanos()));
            }
        }
        if (caught != null) {
            return report(stage, caught, artifacts);
        }
        notes.forEach(note -> options.say(note.sentence()));
        options.say((signal.received() ? "interrupted, with " : "") + "nothing found in " + Words.count(done, "run")
                + ", in " + Words.duration(clock.elapsed().toNanos()));
        return new Outcome(done, false, null, List.of(), notes, List.of(), null);
    }

    private boolean timeIsUp() {
        return shrinking.elapsed().compareTo(shrinkTime) >= 0;
    }

    private Catch shrink(Stage stage, Trial failed, int run, StopSignal signal) {
        List<Choice> made = stage.choices();
        if (!shrinking.isRunning()) {
            shrinking.start();
        }
        boolean byChecker = Enums.getIfPresent(
                        CheckCause.class, failed.result.findings().get(0).code())
                .isPresent();
        return new Shrinker(
                        choices -> failsAlike(stage, failed, choices) && !signal.received(),
                        () -> signal.received() || timeIsUp())
                .shrink(made, byChecker)
                .map(answer ->
                        new Catch(Objects.requireNonNull(latestFailure), run, answer.choices(), answer.repeats()))
                .orElse(new Catch(failed, run, made, 0));
    }

    private Outcome report(Stage stage, Catch caught, Artifacts artifacts) throws IOException {
        Result result = caught.trial.result;
        if (options.out != null) {
            keep(stage, result.seed(), caught.plan(), caught.trial, artifacts);
        }
        caught.trial.output.show(options.output());
        result.sentences().forEach(options::say);
        List<String> words = caught.choices.stream().map(Choice::describe).toList();
        String repeated = "failed " + caught.repeats + " times in a row. To see it again:";
        options.say(
                caught.repeats == 0
                        ? "no short list of delays made it fail each time, so it may take several tries to see it again:"
                        : words.isEmpty()
                                ? "it needs no awkward timing, and " + repeated
                                : "it fails when " + String.join(", and when ", words) + ". With that it " + repeated);
        String line = commandLine(result.seed(), caught.plan());
        (options.json
                        ? options.spec.commandLine().getErr()
                        : options.spec.commandLine().getOut())
                .println(line);
        return new Outcome(caught.run, true, result.seed(), result.findings(), result.notes(), words, line);
    }

    /** The logs and the capture come from one more run, unless that passes. */
    private void keep(Stage stage, long seed, Plan plan, Trial shown, Artifacts artifacts) throws IOException {
        PrintStream nowhere = new PrintStream(OutputStream.nullOutputStream(), false, StandardCharsets.UTF_8);
        Result again = stage.run(new Stage.Terms(
                seed, plan, timeLimit, new Transcript(nowhere, nowhere, options.out), artifacts, remark -> {}));
        artifacts.keep(again.ok() ? shown.result : again);
        options.say(
                options.out + " has the explanation, and report.html, the logs and a capture of one more run, which "
                        + (again.ok() ? "passed" : "failed too"));
    }

    /** A failure of another kind would lead the search away. */
    private boolean failsAlike(Stage stage, Trial first, List<Choice> choices) {
        try {
            Trial trial = attempt(stage, first.result.seed(), new Plan.Listed(choices));
            String code = first.result.findings().get(0).code();
            boolean alike = trial.result.findings().stream()
                    .anyMatch(finding -> finding.code().equals(code));
            latestFailure = alike ? trial : latestFailure;
            return alike;
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
    }

    private Trial attempt(Stage stage, long seed, Plan plan) throws IOException {
        Recording output = new Recording();
        PrintStream stream = new PrintStream(output, false, StandardCharsets.UTF_8);
        return new Trial(
                stage.run(new Stage.Terms(
                        seed,
                        plan,
                        timeLimit,
                        new Transcript(stream, stream, null),
                        new Artifacts(null),
                        remark -> {})),
                output);
    }

    /** The user's own flags stay as they were typed. */
    private String commandLine(long seed, Plan plan) {
        List<String> words = new ArrayList<>(List.of(
                "verbsim",
                "run",
                "--check",
                "--seed",
                Long.toString(seed),
                "--time-limit",
                timeLimit.isZero()
                        ? "0"
                        : timeLimit.toMillis() % 1000 == 0
                                ? timeLimit.toSeconds() + "s"
                                : timeLimit.toMillis() + "ms"));
        String timing = plan instanceof Plan.Listed listed ? Joiner.on(',').join(listed.choices()) : RunCommand.SEEDED;
        if (!timing.isEmpty()) {
            Collections.addAll(words, "--timing", timing);
        }
        for (OptionSpec option : options.spec.commandLine().getParseResult().matchedOptionsSet()) {
            int arity = option.arity().max();
            if (NOT_REPEATED.contains(option.longestName())) {
                continue;
            } else if (arity == 0) {
                words.add(option.longestName());
                continue;
            }
            for (List<String> values : Lists.partition(option.originalStringValues(), arity)) {
                words.add(option.longestName());
                words.addAll(values);
            }
        }
        return words.stream().map(Shell::word).collect(Collectors.joining(" "));
    }
}
