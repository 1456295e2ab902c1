package io.verbsim.benchmarks;

import com.google.common.math.Quantiles;
import java.util.Collections;
import java.util.List;
import java.util.Locale;

/** The cells of a table of results. */
final class Report {
    private Report() {}

    static String medianAndRange(List<Double> figures) {
        return String.format(
                Locale.ROOT,
                "%,.0f (%,.0f-%,.0f)",
                median(figures),
                Collections.min(figures),
                Collections.max(figures));
    }

    /** Two cells. The target is a least ratio, or if negative a greatest, or zero for none. */
    static String ratioAndTarget(List<Double> figures, List<Double> beside, double target) {
        double ratio = median(figures) / median(beside);
        boolean met = target > 0 ? ratio >= target : ratio <= -target;
        String verdict = (target > 0 ? "at least " : "at most ") + Math.abs(target) + (met ? "" : ": **missed**");
        return String.format(Locale.ROOT, "%.2f | %s", ratio, target == 0 ? "" : verdict);
    }

    static double median(List<Double> figures) {
        return Quantiles.median().compute(figures);
    }
}
