package io.verbsim.agent.timing;

import com.google.common.base.Ascii;
import com.google.common.base.Joiner;
import java.util.Arrays;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One awkward moment, written as {@code late-request@node-b/2/3=12ms}.
 *
 * @param queue which QP, CQ or context of the node, counted from 1 in the order of their creation
 * @param occasion which request, message, completion, event or call of that, counted from 1
 */
public record Choice(Behaviour behaviour, String node, int queue, long occasion, int delayMs) {
    private static final int MAX_DELAY_MS = 60_000;
    private static final Pattern FORM =
            Pattern.compile("([a-zA-Z-]+)@([^/]+)/([1-9]\\d{0,8})/([1-9]\\d{0,17})=([1-9]\\d{0,8})ms");

    /** Reads that form, or throws an IllegalArgumentException with one sentence. */
    public static Choice parse(String text) {
        Matcher parts = FORM.matcher(text);
        if (!parts.matches()) {
            throw new IllegalArgumentException("'" + text + "' is not of the form late-request@node-b/1/3=12ms");
        }
        Behaviour behaviour = Arrays.stream(Behaviour.values())
                .filter(known -> Ascii.equalsIgnoreCase(known.toString(), parts.group(1)))
                .findAny()
                .orElseThrow(() -> new IllegalArgumentException(
                        "'" + parts.group(1) + "' is none of " + Joiner.on(", ").join(Behaviour.values())));
        int delayMs = Integer.parseInt(parts.group(5));
        if (delayMs > MAX_DELAY_MS) {
            throw new IllegalArgumentException("'" + text + "' waits for longer than " + MAX_DELAY_MS + " ms");
        }
        return new Choice(
                behaviour, parts.group(2), Integer.parseInt(parts.group(3)), Long.parseLong(parts.group(4)), delayMs);
    }

    public Choice lasting(int otherMs) {
        return new Choice(behaviour, node, queue, occasion, otherMs);
    }

    /** Such as "the 1st QP of node-b starts its 3rd request 12 ms late, ...". */
    public String describe() {
        String subject = switch (behaviour) {
            case LATE_DATA -> node;
            case PAUSE_AT_POST, PAUSE_AT_POLL -> "the program with the " + ordinal(queue) + " context of " + node;
            default -> "the " + ordinal(queue) + " " + behaviour.queue + " of " + node;
        };
        return subject + " " + String.format(Locale.ROOT, behaviour.words, ordinal(occasion), delayMs + " ms");
    }

    private static String ordinal(long number) {
        long last = number % 100 / 10 == 1 ? 0 : number % 10;
        return number + (last == 1 ? "st" : last == 2 ? "nd" : last == 3 ? "rd" : "th");
    }

    @Override
    public String toString() {
        return behaviour + "@" + node + "/" + queue + "/" + occasion + "=" + delayMs + "ms";
    }
}
