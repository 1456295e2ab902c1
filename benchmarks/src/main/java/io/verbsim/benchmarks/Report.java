package io.verbsim.benchmarks;

import com.google.common.collect.Streams;
import com.google.common.math.Quantiles;
import java.util.Collections;
import java.util.List;
import java.util.Locale;

/** The cells of a table of results. */
final class Report {
    private Report() {}

    static String medianAndRange(List<Double> figures) {
        return medianAndRange(figures, median(figures) < 20 ? "%.1f" : "%,.0f");
    }

    /** Each figure is held against the one of its own round. */
    static String ratios(List<Double> figures, List<Double> beside) {
        return medianAndRange(
                Streams.zip(figures.stream(), beside.stream(), (own, other) -> own / other)
                        .toList(),
                "%.2f");
    }

    private static String medianAndRange(List<Double> figures, String number) {
        return String.format(
                Locale.ROOT,
                number + " (" + number + "-" + number + ")",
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
