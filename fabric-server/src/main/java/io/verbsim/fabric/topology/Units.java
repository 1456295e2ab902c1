package io.verbsim.fabric.topology;

import com.google.common.base.Ascii;
import com.google.common.math.LongMath;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Rates, times and sizes as people write them. Each needs its unit, and anything else is an {@link
 * IllegalArgumentException} whose message is a clause that quotes the text.
 */
public final class Units {
    /** The rates that a link can have, in bits a second. */
    public static final long LEAST_RATE = 1000;

    public static final long GREATEST_RATE = 10_000_000_000_000L;

    private static final Pattern QUANTITY =
            Pattern.compile("\\h*(\\d{1,20}(?:\\.\\d{1,20})?|\\.\\d{1,20})\\h*(\\S*)\\h*");
    private static final Pattern RATE = Pattern.compile("(?i)([kmgt]?)(?:bps|b/s|bits?(?:/s)?)");
    private static final Pattern BYTE_RATE = Pattern.compile("(?:[kKMGT]i?)?B(?:ps|/[sS])");
    private static final Pattern SIZE = Pattern.compile("(?i)(?:([kmg])(i?))?b");
    private static final Pattern BITS = Pattern.compile("[KMG]i?b");
    private static final String PREFIXES = "kmgt";

    /** The micro sign and the Greek letter look alike, and keyboards differ in which they give. */
    private static final Map<String, Long> TIMES =
            Map.of("ns", 1L, "us", 1_000L, "\u00b5s", 1_000L, "\u03bcs", 1_000L, "ms", 1_000_000L, "s", 1_000_000_000L);

    private Units() {}

    /** Such as {@code 100Gbps}, {@code 100 Gb/s} or {@code 100gbit}. */
    public static long bitsPerSecond(String text) {
        return parse(text, "rate", "100Gbps, 25 Gb/s or 500mbit", "bits a second", unit -> {
            if (BYTE_RATE.matcher(unit).matches()) {
                throw new IllegalArgumentException(
                        "the rate '" + text + "' may mean bytes; write it in bits, as in 100Gbps");
            }
            Matcher rate = RATE.matcher(unit);
            return rate.matches() ? LongMath.pow(1000, power(rate.group(1))) : null;
        });
    }

    /** Such as {@code 500ns}, {@code 5us}, {@code 1.5 ms} or {@code 2s}. Zero needs no unit. */
    public static long nanoseconds(String text) {
        return text.equals("0")
                ? 0
                : parse(
                        text,
                        "time",
                        "500ns, 5us, 1.5ms or 2s",
                        "nanoseconds",
                        unit -> TIMES.get(unit.toLowerCase(Locale.ROOT)));
    }

    /** Such as {@code 9000B}, {@code 64KiB} or {@code 1 MB}. */
    public static long bytes(String text) {
        return parse(text, "size", "9000B, 64KiB or 1MB", "bytes", unit -> {
            if (BITS.matcher(unit).matches()) {
                throw new IllegalArgumentException(
                        "the size '" + text + "' may mean bits; write it in bytes, as in 64KiB");
            }
            Matcher size = SIZE.matcher(unit);
            return size.matches()
                    ? LongMath.pow("i".equalsIgnoreCase(size.group(2)) ? 1024 : 1000, power(size.group(1)))
                    : null;
        });
    }

    /** A rate as {@link #bitsPerSecond} reads it. */
    public static String rate(long bitsPerSecond) {
        int power = Math.min(PREFIXES.length(), (Long.toString(bitsPerSecond).length() - 1) / 3);
        return BigDecimal.valueOf(bitsPerSecond, 3 * power).stripTrailingZeros().toPlainString() + " "
                + List.of("", "k", "M", "G", "T").get(power) + "b/s";
    }

    private static int power(@Nullable String prefix) {
        return prefix == null || prefix.isEmpty() ? 0 : PREFIXES.indexOf(Ascii.toLowerCase(prefix)) + 1;
    }

    private static long parse(
            String text, String what, String examples, String smallest, Function<String, @Nullable Long> units) {
        String quoted = "'" + Ascii.truncate(text, 80, "...") + "'";
        Matcher quantity = QUANTITY.matcher(text);
        boolean matches = quantity.matches();
        if (matches && quantity.group(2).isEmpty()) {
            throw new IllegalArgumentException(
                    "the " + what + " " + quoted + " has no unit; write it like " + examples);
        }
        Long unit = matches ? units.apply(quantity.group(2)) : null;
        if (unit == null) {
            throw new IllegalArgumentException(quoted + " is not a " + what + "; write it like " + examples);
        }
        BigDecimal value = new BigDecimal(quantity.group(1)).multiply(BigDecimal.valueOf(unit));
        BigDecimal whole = value.setScale(0, RoundingMode.DOWN);
        if (whole.compareTo(value) != 0) {
            throw new IllegalArgumentException("the " + what + " " + quoted + " is not a whole number of " + smallest);
        }
        if (whole.toBigInteger().bitLength() >= Long.SIZE) {
            throw new IllegalArgumentException("the " + what + " " + quoted + " is too large");
        }
        return whole.longValue();
    }
}
