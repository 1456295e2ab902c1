package io.verbsim.cli.flows;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.dataformat.csv.CsvMapper;
import com.fasterxml.jackson.dataformat.csv.CsvSchema;
import com.google.common.collect.ImmutableMap;
import com.google.common.primitives.Ints;
import io.verbsim.fabric.forwarding.Direction;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.DoubleBinaryOperator;
import java.util.function.IntToDoubleFunction;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The samples that {@link Sampler} has written, cut down to a few lines of few points for the report. */
final class Curves {
    static final int MAX_LINES = 8;

    /** Few enough that a point averages over the pauses of PFC, which come and go within a few samples. */
    private static final int MAX_POINTS = 120;

    /** A line that stays below this share of the highest would only lie on the axis. */
    private static final double LEAST_SHARE = 0.01;

    /** A value is null where a flow was not under way. */
    record Line(String name, List<@Nullable Double> values) {}

    /** Each line has a value for each time. A point stands for all samples since the one before it. */
    record Plots(
            List<Long> timesNs,
            List<Line> queueBytes,
            List<Line> pausedPercent,
            List<Line> linkGbps,
            List<Line> flowGbps) {}

    /** The rows of the two files. */
    private record LinkSample(
            long timeNs, String from, String to, String link, long queueBytes, double gbps, long pausedNs) {}

    private record RateSample(long timeNs, int flow, double goodputGbps) {}

    private final long beginNs;
    private final double pointNs;
    private final int[] samples = new int[MAX_POINTS];
    private final long[] lastNs = new long[MAX_POINTS];

    private Curves(long beginNs, long endNs) {
        this.beginNs = beginNs;
        pointNs = (double) Math.max(1, endNs - beginNs) / MAX_POINTS;
    }

    /** It takes the links with the most of each quantity, and flows from the slowest to the fastest. */
    static Plots read(Path directory, Testbed bed, FlowsReport report) throws IOException {
        List<FlowsReport.Row> flows = report.flows();
        long beginNs = flows.stream()
                .map(FlowsReport.Row::startNs)
                .filter(Objects::nonNull)
                .min(Long::compare)
                .orElse(0L);
        long endNs = flows.stream()
                .mapToLong(row ->
                        row.startNs() == null || row.fctNs() == null ? bed.clock.nowNs() : row.startNs() + row.fctNs())
                .max()
                .orElse(beginNs);
        Curves curves = new Curves(beginNs, endNs);
        List<Line> rates = curves.readRates(directory.resolve("rates.csv"), flows);

        Map<Direction, double[]> queues = most(bed, Direction::peakQueuedBytes);
        Map<Direction, double[]> pauses = most(bed, Direction::stoppedNs);
        Map<Direction, double[]> loads = most(bed, Direction::bytes);
        Map<List<String>, Direction> shown = Stream.of(queues, pauses, loads)
                .flatMap(lines -> lines.keySet().stream())
                .distinct()
                .collect(Collectors.toMap(
                        way -> List.of(way.link().name(), way.from().name()), way -> way));
        forEach(directory.resolve("links.csv"), LinkSample.class, sample -> {
            Direction way = shown.get(List.of(sample.link, sample.from));
            if (way != null) {
                int point = curves.point(sample.timeNs);
                merge(queues.get(way), point, (double) sample.queueBytes, Math::max);
                merge(pauses.get(way), point, (double) sample.pausedNs, Double::sum);
                merge(loads.get(way), point, sample.gbps, Double::sum);
            }
        });
        return new Plots(
                curves.points().mapToObj(point -> curves.lastNs[point]).toList(),
                curves.lines(queues, point -> 1),
                curves.lines(pauses, point -> (double) curves.spanNs(point) / 100),
                curves.lines(loads, point -> curves.samples[point]),
                rates);
    }

    /** The file has a row for every sample while a flow is under way, so it also tells when samples were taken. */
    private List<Line> readRates(Path file, List<FlowsReport.Row> flows) throws IOException {
        List<Integer> slowestFirst = FlowsPage.slowestFirst(flows);
        Map<Integer, double[]> sums = new LinkedHashMap<>();
        for (int line = 0, count = Math.min(MAX_LINES, flows.size()); line < count; line++) {
            double[] values = new double[MAX_POINTS];
            Arrays.fill(values, Double.NaN);
            sums.put(slowestFirst.get((int) ((long) line * (flows.size() - 1) / Math.max(1, count - 1))), values);
        }
        forEach(file, RateSample.class, sample -> {
            int point = point(sample.timeNs);
            if (lastNs[point] != sample.timeNs) {
                lastNs[point] = sample.timeNs;
                samples[point]++;
            }
            merge(
                    sums.get(sample.flow),
                    point,
                    sample.goodputGbps,
                    (sum, more) -> Double.isNaN(sum) ? more : sum + more);
        });
        return sums.entrySet().stream()
                .map(flow -> line(
                        "flow " + flow.getKey() + " ("
                                + flows.get(flow.getKey()).from() + " > "
                                + flows.get(flow.getKey()).to() + ")",
                        flow.getValue(),
                        point -> samples[point]))
                .toList();
    }

    private static Map<Direction, double[]> most(Testbed bed, ToLongFunction<Direction> quantity) {
        double least = LEAST_SHARE
                * (double) bed.directions().mapToLong(quantity).max().orElse(0);
        return bed.directions()
                .filter(way -> (double) quantity.applyAsLong(way) > least)
                .sorted(Comparator.comparingLong(quantity).reversed())
                .limit(MAX_LINES)
                .collect(ImmutableMap.toImmutableMap(way -> way, way -> new double[MAX_POINTS]));
    }

    private static void merge(double @Nullable [] values, int point, double value, DoubleBinaryOperator how) {
        if (values != null) {
            values[point] = how.applyAsDouble(values[point], value);
        }
    }

    private static <T> void forEach(Path file, Class<T> type, Consumer<T> action) throws IOException {
        try (MappingIterator<T> rows = new CsvMapper()
                .setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
                .readerFor(type)
                .without(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
                .with(CsvSchema.emptySchema().withHeader())
                .readValues(file.toFile())) {
            rows.forEachRemaining(action);
        }
    }

    private int point(long timeNs) {
        return Ints.constrainToRange((int) ((double) (timeNs - beginNs) / pointNs), 0, MAX_POINTS - 1);
    }

    private IntStream points() {
        return IntStream.range(0, MAX_POINTS).filter(point -> samples[point] > 0);
    }

    private long spanNs(int point) {
        return lastNs[point]
                - IntStream.range(0, point)
                        .filter(before -> samples[before] > 0)
                        .mapToLong(before -> lastNs[before])
                        .max()
                        .orElse(beginNs);
    }

    private List<Line> lines(Map<Direction, double[]> sums, IntToDoubleFunction divisor) {
        return sums.entrySet().stream()
                .map(way -> line(way.getKey().toString(), way.getValue(), divisor))
                .toList();
    }

    private Line line(String name, double[] sums, IntToDoubleFunction divisor) {
        List<@Nullable Double> values = new ArrayList<>();
        points().forEach(point -> values.add(
                Double.isNaN(sums[point])
                        ? null
                        : Math.rint(1000 * sums[point] / divisor.applyAsDouble(point)) / 1000));
        return new Line(name, values);
    }
}
