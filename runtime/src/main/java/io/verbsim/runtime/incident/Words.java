package io.verbsim.runtime.incident;

import com.google.common.base.CaseFormat;
import java.math.BigDecimal;
import java.math.MathContext;

/** How values are spelt in reasons. */
public final class Words {
    private Words() {}

    /** A protobuf constant as libibverbs has it, without its prefix: RDMA_WRITE, not WR_OPCODE_RDMA_WRITE. */
    public static String name(Enum<?> constant) {
        String type = constant.getDeclaringClass().getSimpleName();
        String prefix = CaseFormat.UPPER_CAMEL.to(CaseFormat.UPPER_UNDERSCORE, type) + "_";
        return constant.name().replace(prefix, "");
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
}
