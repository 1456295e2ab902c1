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

    static String ratio(List<Double> figures, List<Double> beside) {
        return String.format(Locale.ROOT, "%.2f", median(figures) / median(beside));
    }

    static double median(List<Double> figures) {
        return Quantiles.median().compute(figures);
    }
}
