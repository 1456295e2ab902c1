package io.verbsim.runtime.incident;

import com.google.common.base.CaseFormat;
import com.google.common.base.Joiner;
import com.google.common.collect.Iterables;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Collection;

/** How values are spelt in reasons. */
public final class Words {
    private static final int MOST_LISTED = 8;

    private Words() {}

    /** A protobuf constant as libibverbs has it, without its prefix: RDMA_WRITE, not WR_OPCODE_RDMA_WRITE. */
    public static String name(Enum<?> constant) {
        String type = constant.getDeclaringClass().getSimpleName();
        String prefix = CaseFormat.UPPER_CAMEL.to(CaseFormat.UPPER_UNDERSCORE, type) + "_";
        return constant.name().replace(prefix, "");
    }

    /** The first few of a list that may be long, such as "a, b, c and 5 more", or "none". */
    public static String some(Collection<?> items) {
        return items.isEmpty() ? "none" : some(items, MOST_LISTED, ", ");
    }

    public static String some(Collection<?> items, int most, String separator) {
        String listed = Joiner.on(separator).join(Iterables.limit(items, most));
        return items.size() > most ? listed + " and " + (items.size() - most) + " more" : listed;
    }

    /** A time to about three digits, such as 2.5 us or 537 ms. */
    public static String duration(long nanoseconds) {
        if (nanoseconds >= 1_000_000_000) {
            return rounded(nanoseconds, 9) + " s";
        }
        return nanoseconds >= 1_000_000 ? rounded(nanoseconds, 6) + " ms" : rounded(nanoseconds, 3) + " us";
    }

    private static String rounded(long value, int scale) {
        return BigDecimal.valueOf(value, scale)
                .round(new MathContext(3))
                .stripTrailingZeros()
                .toPlainString();
    }

    /** Such as {@code 1 send} and {@code 2 sends}. */
    public static String count(long number, String noun) {
        return number + " " + noun + (number == 1 ? "" : "s");
    }
}
