package io.verbsim.fabric.fault;

import com.google.errorprone.annotations.FormatMethod;
import com.google.errorprone.annotations.FormatString;
import io.verbsim.runtime.incident.Refused;
import java.util.Locale;
import java.util.function.Supplier;

/** The refusal of a rule, with the key to blame, by which a fabric file finds the line. */
final class BadRule extends RuntimeException {
    private static final long serialVersionUID = 1;

    final String key;
    final Refused refused;

    BadRule(String key, Refused refused) {
        super(refused.getMessage(), null, false, false);
        this.key = key;
        this.refused = refused;
    }

    @FormatMethod
    static BadRule invalid(String key, @FormatString String format, Object... values) {
        return new BadRule(key, Refused.invalid(FaultCause.BAD_FAULT, format, values));
    }

    @FormatMethod
    static BadRule cannotMatch(String key, @FormatString String format, Object... values) {
        return new BadRule(
                key,
                Refused.invalid(
                        FaultCause.FAULT_CANNOT_MATCH,
                        "no frame could match, since %s",
                        String.format(Locale.ROOT, format, values)));
    }

    /** Blames the key if the look-up is refused. */
    static <T> T blaming(String key, Supplier<T> lookUp) {
        try {
            return lookUp.get();
        } catch (Refused refused) {
            throw new BadRule(key, refused);
        }
    }
}
