package io.verbsim.fabric.fault;

import com.google.common.base.Ascii;
import com.google.common.math.LongMath;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Duration;
import io.verbsim.fabric.topology.Names;
import io.verbsim.fabric.topology.Units;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.FaultAction;
import io.verbsim.v1.FaultRule;
import io.verbsim.wire.Psn;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a rule may say, whatever the fabric, and how it reads. Its fields are also the keys of a fabric file. */
final class Rules {
    private static final int MAX_DISTANCE = 1024;
    private static final long MAX_DELAY_NS = TimeUnit.HOURS.toNanos(1);
    private static final long MAX_WINDOW_NS = TimeUnit.DAYS.toNanos(365);
    private static final int MAX_OPCODES = 64;
    private static final int NAMES_IN_A_DESCRIPTION = 8;

    private static final Set<String> OF_ALL = Set.of("name", "action");
    private static final Set<String> OF_WINDOW = Set.of("start", "start_packets", "duration", "duration_packets");
    private static final Set<String> OF_FRAMES =
            Set.of("link", "node", "from", "to", "qp", "opcode", "psn", "probability", "nth", "every", "times", "seed");

    static final List<FaultAction> ACTIONS = Stream.of(FaultAction.values())
            .filter(action -> action != FaultAction.FAULT_ACTION_UNSPECIFIED && action != FaultAction.UNRECOGNIZED)
            .toList();

    private Rules() {}

    /** Such as {@code link-down}. */
    static String name(FaultAction action) {
        return Ascii.toLowerCase(Words.name(action)).replace('_', '-');
    }

    static String actionNames() {
        return ACTIONS.stream().map(Rules::name).collect(Collectors.joining(", "));
    }

    static void check(FaultRule rule) {
        if (!ACTIONS.contains(rule.getAction())) {
            throw BadRule.invalid("action", "a fault needs one of the actions %s", actionNames());
        }
        if (!rule.getName().isEmpty() && !Names.isValid(rule.getName())) {
            throw BadRule.invalid("name", "'%.80s' is not a fault's name, which is %s", rule.getName(), Names.RULE);
        }
        for (FieldDescriptor field : rule.getAllFields().keySet()) {
            if (!OF_ALL.contains(field.getName()) && !takes(rule.getAction(), field.getName())) {

                throw BadRule.invalid(
                        field.getName(), "a %s fault takes no '%s'", name(rule.getAction()), field.getName());
            }
        }
        checkNumbers(rule);
        checkTrigger(rule);
        checkTimes(rule);
        checkWindow(rule);
    }

    static boolean makesRandomChoices(FaultRule rule) {
        return rule.hasProbability() || rule.hasJitter() || rule.getAction() == FaultAction.FAULT_ACTION_CORRUPT;
    }

    static long nanoseconds(Duration duration) {
        return LongMath.saturatedAdd(TimeUnit.SECONDS.toNanos(duration.getSeconds()), duration.getNanos());
    }

    /** All but the name and the action, such as {@code from node-a, opcode ACK, nth 3}. */
    static String describe(FaultRule rule) {
        String words = rule.getAllFields().entrySet().stream()
                .filter(field -> !OF_ALL.contains(field.getKey().getName()))
                .map(field -> field.getKey().getName().replace('_', ' ') + " "
                        + (field.getKey().getName().equals("rate")
                                ? Units.rate(rule.getRate())
                                : spell(field.getValue())))
                .collect(Collectors.joining(", "));
        return words.isEmpty() ? "every frame" : words;
    }

    private static String spell(Object value) {
        if (value instanceof List<?> names) {
            return Words.some(names, NAMES_IN_A_DESCRIPTION, " ");
        }
        return value instanceof Duration time ? Words.duration(nanoseconds(time)) : value.toString();
    }

    static boolean slowsANode(FaultAction action) {
        return action == FaultAction.FAULT_ACTION_PAUSE_STORM || action == FaultAction.FAULT_ACTION_SLOW_RECEIVER;
    }

    private static boolean takes(FaultAction action, String key) {
        if (OF_WINDOW.contains(key)) {
            return !slowsANode(action) || !key.endsWith("_packets");
        }
        return switch (action) {
            case FAULT_ACTION_PAUSE_STORM -> key.equals("node");
            case FAULT_ACTION_SLOW_RECEIVER -> key.equals("node") || key.equals("rate");
            case FAULT_ACTION_LINK_DOWN -> key.equals("link") || key.equals("node");
            case FAULT_ACTION_PARTITION -> key.equals("side") || key.equals("other_side");
            case FAULT_ACTION_DELAY -> OF_FRAMES.contains(key) || key.equals("delay") || key.equals("jitter");
            case FAULT_ACTION_REORDER -> OF_FRAMES.contains(key) || key.equals("delay") || key.equals("distance");
            default -> OF_FRAMES.contains(key);
        };
    }

    private static void checkNumbers(FaultRule rule) {
        within("qp", rule.hasQp(), Integer.toUnsignedLong(rule.getQp()), 1, Psn.MASK);
        within("psn", rule.hasPsn(), Integer.toUnsignedLong(rule.getPsn()), 0, Psn.MASK);
        within("nth", rule.hasNth(), rule.getNth(), 1, Long.MAX_VALUE);
        within("every", rule.hasEvery(), rule.getEvery(), 1, Long.MAX_VALUE);
        within("times", rule.hasTimes(), rule.getTimes(), 1, Long.MAX_VALUE);
        within("distance", rule.hasDistance(), Integer.toUnsignedLong(rule.getDistance()), 1, MAX_DISTANCE);
        within("rate", rule.hasRate(), rule.getRate(), Units.LEAST_RATE, Units.GREATEST_RATE);
        if (rule.getAction() == FaultAction.FAULT_ACTION_SLOW_RECEIVER && !rule.hasRate()) {
            throw BadRule.invalid("action", "a slow-receiver fault needs a rate, such as 10Gbps");
        }
        if (rule.getOpcodeCount() > MAX_OPCODES) {
            throw BadRule.invalid(
                    "opcode", "a fault takes up to %d opcodes, not %d", MAX_OPCODES, rule.getOpcodeCount());
        }
    }

    private static void within(String key, boolean present, long value, long least, long most) {
        if (present && (value < least || value > most)) {
            String range = most == Long.MAX_VALUE ? least + " or more" : "from " + least + " to " + most;
            throw BadRule.invalid(key, "%s must be %s, not %d", key, range, value);
        }
    }

    private static void checkTrigger(FaultRule rule) {
        if (rule.hasProbability() && !(rule.getProbability() > 0 && rule.getProbability() <= 1)) {
            throw BadRule.invalid(
                    "probability", "probability must be above 0 and at most 1, not %s", rule.getProbability());
        }
        if ((rule.hasProbability() && (rule.hasNth() || rule.hasEvery())) || (rule.hasNth() && rule.hasEvery())) {
            throw BadRule.invalid(
                    rule.hasEvery() ? "every" : "nth", "a fault takes only one of probability, nth and every");
        }
    }

    private static void checkWindow(FaultRule rule) {
        within("start_packets", rule.hasStartPackets(), rule.getStartPackets(), 1, Long.MAX_VALUE);
        within("duration_packets", rule.hasDurationPackets(), rule.getDurationPackets(), 1, Long.MAX_VALUE);
        if (rule.hasStart() && rule.hasStartPackets()) {
            throw BadRule.invalid("start_packets", "a fault takes only one of start and start_packets");
        }
        if (rule.hasDuration() && rule.hasDurationPackets()) {
            throw BadRule.invalid("duration_packets", "a fault takes only one of duration and duration_packets");
        }
        long startNs = nanoseconds(rule.getStart());
        long durationNs = nanoseconds(rule.getDuration());
        if (startNs < 0 || startNs > MAX_WINDOW_NS) {
            throw BadRule.invalid("start", "start must be from 0 to 365 days");
        }
        if (rule.hasDuration() && (durationNs <= 0 || durationNs > MAX_WINDOW_NS)) {
            throw BadRule.invalid("duration", "duration must be above 0 and at most 365 days");
        }
    }

    private static void checkTimes(FaultRule rule) {
        long delayNs = nanoseconds(rule.getDelay());
        long jitterNs = nanoseconds(rule.getJitter());
        if (rule.getAction() == FaultAction.FAULT_ACTION_DELAY && !rule.hasDelay()) {
            throw BadRule.invalid("action", "a delay fault needs a delay, such as 5ms");
        }
        if (rule.hasDelay() && (delayNs <= 0 || delayNs > MAX_DELAY_NS)) {
            throw BadRule.invalid("delay", "delay must be above 0 and at most an hour");
        }
        if (jitterNs < 0 || jitterNs > delayNs) {
            throw BadRule.invalid("jitter", "jitter must be from 0 to the delay of %s", Words.duration(delayNs));
        }
    }
}
