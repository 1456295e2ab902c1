package io.verbsim.agent.verbs;

import com.google.common.base.Ascii;
import io.verbsim.runtime.incident.Refused;

/** Range checks on the unsigned values of a request. */
public final class Checks {
    private Checks() {}

    /** Returns the value, or refuses it with EINVAL. */
    public static int inRange(String name, int value, long min, long max) {
        long unsigned = Integer.toUnsignedLong(value);
        if (unsigned < min || unsigned > max) {
            throw min == max
                    ? Refused.invalid(VerbsCause.BAD_VALUE, "%s must be %d, not %d", name, min, unsigned)
                    : Refused.invalid(
                            VerbsCause.BAD_VALUE, "%s must be from %d to %d, not %d", name, min, max, unsigned);
        }
        return value;
    }

    public static int atMost(String name, int value, long max) {
        return inRange(name, value, 0, max);
    }

    /** A caller's text, cut to a length that suits a sentence. */
    public static String quoted(String text) {
        return '"' + Ascii.truncate(text, 80, "...") + '"';
    }
}
