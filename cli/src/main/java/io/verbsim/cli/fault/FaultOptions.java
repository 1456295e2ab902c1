package io.verbsim.cli.fault;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.primitives.Doubles;
import io.verbsim.cli.options.Converters;
import io.verbsim.sdk.FaultSpec;
import io.verbsim.sdk.FaultSpec.Action;
import java.time.Duration;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import picocli.CommandLine.TypeConversionException;

/** The action and the flags of a fault, for {@code fault add} and {@code run --fault}. */
public final class FaultOptions {
    private static final String ACTIONS =
            "drop, delay, duplicate, reorder, corrupt, hold, link-down, partition, pause-storm or slow-receiver";

    @Spec(Spec.Target.MIXEE)
    CommandSpec spec;

    @Parameters(paramLabel = "ACTION", converter = ActionName.class, description = ACTIONS + ".")
    Action action = Action.UNKNOWN;

    @Option(names = "--name", paramLabel = "NAME", description = "Its name, by default one such as drop-1.")
    @Nullable
    String name;

    @Option(names = "--link", paramLabel = "LINK", description = "Frames on this link, by its name or as A:B.")
    @Nullable
    String link;

    @Option(names = "--node", paramLabel = "NODE", description = "Frames to or from this node, or through this switch.")
    @Nullable
    String node;

    @Option(names = "--from", paramLabel = "NODE", description = "Frames that this node sent, or leaving this switch.")
    @Nullable
    String from;

    @Option(names = "--to", paramLabel = "NODE", description = "Frames for this node, or entering this switch.")
    @Nullable
    String to;

    @Option(
            names = "--qp",
            paramLabel = "QPN",
            converter = Converters.Number24.class,
            description = "Frames to or from this QP of --node.")
    @Nullable
    Integer qp;

    @Option(
            names = "--opcode",
            paramLabel = "OPCODE",
            split = ",",
            description = "Frames with any of these wire names or families, such as RDMA_WRITE, ACK or CM.")
    @Nullable
    List<String> opcodes;

    @Option(
            names = "--psn",
            paramLabel = "PSN",
            converter = Converters.Number24.class,
            description = "Frames with this PSN.")
    @Nullable
    Integer psn;

    @Option(
            names = "--probability",
            paramLabel = "P",
            converter = Probability.class,
            description = "Fire on each match with this chance, such as 0.01.")
    @Nullable
    Double probability;

    @Option(
            names = "--nth",
            paramLabel = "N",
            converter = Converters.Count.class,
            description = "Fire on this match, and with --times on those that follow.")
    @Nullable
    Integer nth;

    @Option(
            names = "--every",
            paramLabel = "N",
            converter = Converters.Count.class,
            description = "Fire on every Nth match.")
    @Nullable
    Integer every;

    @Option(
            names = "--times",
            paramLabel = "N",
            converter = Converters.Count.class,
            description = "Stop firing after this many hits.")
    @Nullable
    Integer times;

    @Option(
            names = "--start",
            paramLabel = "TIME",
            converter = Converters.Time.class,
            description = "Wait this long before acting.")
    @Nullable
    Duration start;

    @Option(
            names = "--start-packets",
            paramLabel = "N",
            converter = Converters.Count.class,
            description = "Let this many matching frames pass first.")
    @Nullable
    Integer startPackets;

    @Option(
            names = "--duration",
            paramLabel = "TIME",
            converter = Converters.Time.class,
            description = "Stop acting this long after the start.")
    @Nullable
    Duration duration;

    @Option(
            names = "--duration-packets",
            paramLabel = "N",
            converter = Converters.Count.class,
            description = "Stop acting after this many matching frames.")
    @Nullable
    Integer durationPackets;

    @Option(names = "--seed", paramLabel = "N", description = "Fix its random choices.")
    @Nullable
    Long seed;

    @Option(
            names = "--delay",
            paramLabel = "TIME",
            converter = Converters.Time.class,
            description = "How long delay keeps a frame, or how long reorder does at most (10ms).")
    @Nullable
    Duration delay;

    @Option(
            names = "--jitter",
            paramLabel = "TIME",
            converter = Converters.Time.class,
            description = "Vary the delay by up to this much either way.")
    @Nullable
    Duration jitter;

    @Option(
            names = "--distance",
            paramLabel = "N",
            converter = Converters.Count.class,
            description = "How many frames overtake a reordered one (1).")
    @Nullable
    Integer distance;

    @Option(
            names = "--rate",
            paramLabel = "RATE",
            converter = Converters.BitRate.class,
            description = "How fast a slow receiver takes frames, such as 10Gbps.")
    @Nullable
    Long rate;

    @Option(names = "--side", paramLabel = "NODE", split = ",", description = "The nodes on one side of a partition.")
    @Nullable
    List<String> side;

    @Option(
            names = "--other-side",
            paramLabel = "NODE",
            split = ",",
            description = "Those on its other side, by default all the rest.")
    @Nullable
    List<String> otherSide;

    /** Reads the words that would follow {@code fault add}, or throws a ParameterException that blames the caller. */
    public static FaultSpec parse(String words, CommandLine caller) {
        Words parsed = new Words();
        try {
            new CommandLine(parsed)
                    .setExpandAtFiles(false)
                    .setTrimQuotes(true)
                    .parseArgs(Splitter.on(CharMatcher.whitespace())
                            .omitEmptyStrings()
                            .splitToStream(words)
                            .toArray(String[]::new));
            return parsed.options.fault();
        } catch (ParameterException e) {
            throw new ParameterException(caller, "--fault '" + words + "': " + e.getMessage(), e);
        }
    }

    @Command
    private static final class Words {
        @Mixin
        FaultOptions options;
    }

    static String spell(Action action) {
        return Ascii.toLowerCase(action.name()).replace('_', '-');
    }

    FaultSpec fault() {
        if (side != null && action != Action.PARTITION) {
            throw new ParameterException(spec.commandLine(), "--side is only for a partition");
        }
        FaultSpec fault = side == null ? FaultSpec.of(action) : FaultSpec.partition(side.toArray(String[]::new));
        fault = with(fault, FaultSpec::name, name);
        fault = with(fault, FaultSpec::link, link);
        fault = with(fault, FaultSpec::node, node);
        fault = with(fault, FaultSpec::from, from);
        fault = with(fault, FaultSpec::to, to);
        fault = with(fault, (it, number) -> it.qp(number.intValue()), qp);
        fault = with(fault, (it, names) -> it.opcode(names.toArray(String[]::new)), opcodes);
        fault = with(fault, FaultSpec::psn, psn);
        fault = with(fault, FaultSpec::probability, probability);
        fault = with(fault, (it, count) -> it.nth(count), nth);
        fault = with(fault, (it, count) -> it.every(count), every);
        fault = with(fault, (it, count) -> it.times(count), times);
        fault = with(fault, FaultSpec::start, start);
        fault = with(fault, (it, count) -> it.startPackets(count), startPackets);
        fault = with(fault, FaultSpec::duration, duration);
        fault = with(fault, (it, count) -> it.durationPackets(count), durationPackets);
        fault = with(fault, FaultSpec::seed, seed);
        fault = with(fault, FaultSpec::waitFor, delay);
        fault = with(fault, FaultSpec::jitter, jitter);
        fault = with(fault, FaultSpec::distance, distance);
        fault = with(fault, FaultSpec::rate, rate);
        return with(fault, (it, names) -> it.otherSide(names.toArray(String[]::new)), otherSide);
    }

    private <T> FaultSpec with(FaultSpec fault, BiFunction<FaultSpec, T, FaultSpec> setter, @Nullable T value) {
        try {
            return value == null ? fault : setter.apply(fault, value);
        } catch (IllegalArgumentException e) {
            throw new ParameterException(spec.commandLine(), e.getMessage(), e);
        }
    }

    static final class ActionName implements ITypeConverter<Action> {
        @Override
        public Action convert(String text) {
            return Stream.of(Action.values())
                    .filter(action ->
                            action != Action.UNKNOWN && Ascii.equalsIgnoreCase(spell(action), text.replace('_', '-')))
                    .findAny()
                    .orElseThrow(() -> new TypeConversionException("'" + text + "' is not " + ACTIONS));
        }
    }

    static final class Probability implements ITypeConverter<Double> {
        @Override
        public Double convert(String text) {
            Double value = Doubles.tryParse(text);
            if (value == null) {
                throw new TypeConversionException("'" + text + "' is not a number such as 0.01");
            }
            return value;
        }
    }
}
