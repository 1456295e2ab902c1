package io.verbsim.cli.flows;

import com.google.common.base.Joiner;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.io.MoreFiles;
import io.verbsim.agent.transport.Stat;
import io.verbsim.cli.output.Table;
import io.verbsim.fabric.forwarding.Direction;
import io.verbsim.runtime.incident.Words;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.DoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a run of flows has shown.
 *
 * @param flows in the order of the file
 * @param pauses how often a priority of a link went from running to paused, or ran out of credits
 */
record FlowsReport(
        List<Row> flows,
        int finished,
        @Nullable Spread fctNs,
        @Nullable Spread slowdown,
        long peakQueueBytes,
        @Nullable String peakQueueAt,
        long pauses,
        long pausedNs,
        long ecnMarks,
        long cnps,
        long drops,
        Map<String, Long> dropsByCode,
        long dataPackets,
        long retransmittedPackets,
        long seed,
        List<Simulation.Cause> findings) {
    private static final int CAUSES_SHOWN = 10;

    /** HPCC's addresses count from here, and its source ports for each pair of hosts. */
    private static final int FIRST_ADDRESS = 0x0b000001;

    private static final int FIRST_PORT = 10_000;

    /** @param startNs null for a step of a ring that never began */
    record Row(
            String from,
            String to,
            long bytes,
            @Nullable Long startNs,
            @Nullable Long fctNs,
            long standaloneNs,
            Simulation.@Nullable Cause cause) {}

    /** A percentile is the sorted value at that share of the count, rounded down. */
    record Spread(double min, double mean, double p50, double p95, double p99, double max) {
        static @Nullable Spread of(DoubleStream values) {
            double[] sorted = values.sorted().toArray();
            int count = sorted.length;
            return count == 0
                    ? null
                    : new Spread(
                            sorted[0],
                            Arrays.stream(sorted).sum() / count,
                            sorted[count / 2],
                            sorted[(int) (0.95 * count)],
                            sorted[(int) (0.99 * count)],
                            sorted[count - 1]);
        }

        void addTo(Table table, String what, DoubleFunction<String> format) {
            table.row(Stream.concat(
                            Stream.of(what),
                            DoubleStream.of(min, mean, p50, p95, p99, max).mapToObj(format))
                    .toArray());
        }
    }

    static FlowsReport of(Testbed bed, Simulation run, List<Flow> flows, long seed) {
        List<Row> rows = IntStream.range(0, flows.size())
                .mapToObj(index -> {
                    Flow flow = flows.get(index);
                    return new Row(
                            bed.host(flow.from()).name(),
                            bed.host(flow.to()).name(),
                            flow.bytes(),
                            orNull(run.startNs[index]),
                            orNull(run.fctNs[index]),
                            bed.aloneNs(flow),
                            run.causes.get(index));
                })
                .toList();
        int[] done = IntStream.range(0, flows.size())
                .filter(index -> run.fctNs[index] != Simulation.NEVER)
                .toArray();
        Optional<Direction> fullest = bed.directions()
                .filter(way -> !way.from().isHost() && way.peakQueuedBytes() > 0)
                .max(Comparator.comparingLong(Direction::peakQueuedBytes));
        return new FlowsReport(
                rows,
                done.length,
                Spread.of(Arrays.stream(done).mapToDouble(index -> (double) run.fctNs[index])),
                Spread.of(Arrays.stream(done)
                        .mapToDouble(index ->
                                Math.max(1, (double) run.fctNs[index] / (double) rows.get(index).standaloneNs))),
                fullest.map(Direction::peakQueuedBytes).orElse(0L),
                fullest.map(Direction::toString).orElse(null),
                bed.directions().mapToLong(Direction::stops).sum(),
                bed.directions().mapToLong(Direction::stoppedNs).sum(),
                bed.directions().mapToLong(Direction::marked).sum(),
                bed.count(Stat.NP_CNP_SENT),
                bed.directions().mapToLong(Direction::dropped).sum(),
                bed.directions()
                        .flatMap(way -> way.drops().entrySet().stream())
                        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue, Long::sum, TreeMap::new)),
                run.dataPackets,
                bed.count(Stat.RC_RETRANSMITS),
                seed,
                bed.network.pauseFindings().stream().map(Simulation.Cause::of).toList());
    }

    void print(PrintWriter out) {
        out.println(finished + " of " + Words.count(flows.size(), "flow") + " finished, with seed " + seed + ".");
        if (fctNs != null && slowdown != null) {
            Table table = new Table("", "MIN", "MEAN", "P50", "P95", "P99", "MAX");
            fctNs.addTo(table, "completion time", ns -> Words.duration(Math.round(ns)));
            slowdown.addTo(table, "slowdown", factor -> String.format(Locale.ROOT, "%.2f", factor));
            table.print(out);
        }
        out.println(Words.count(dataPackets, "data packet") + ", " + retransmittedPackets + " sent again, "
                + Words.count(drops, "drop") + ", " + Words.count(ecnMarks, "ECN mark") + ", "
                + Words.count(cnps, "CNP") + ", " + Words.count(pauses, "pause")
                + (pauses == 0 ? "." : " of " + Words.duration(pausedNs) + " in all."));
        if (drops > 0) {
            out.println("Drops by cause: "
                    + Joiner.on(", ").withKeyValueSeparator(' ').join(dropsByCode) + ".");
        }
        if (peakQueueAt != null) {
            out.println("The longest queue held " + peakQueueBytes + " bytes, for " + peakQueueAt + ".");
        }
        Map<Simulation.Cause, Set<String>> unfinished = new LinkedHashMap<>();
        flows.stream()
                .filter(row -> row.cause != null)
                .forEach(row -> unfinished
                        .computeIfAbsent(row.cause, cause -> new LinkedHashSet<>())
                        .add("from " + row.from + " to " + row.to));
        findings.stream()
                .filter(finding -> !unfinished.containsKey(finding))
                .limit(unfinished.isEmpty() ? 2 : 0)
                .forEach(finding -> out.println(finding.code() + ": " + finding.sentence() + "."));
        unfinished.entrySet().stream()
                .limit(CAUSES_SHOWN)
                .forEach(group -> out.println("Never finished: " + Words.some(group.getValue()) + ".\n  "
                        + group.getKey().code() + ": " + group.getKey().sentence() + "."));
        if (unfinished.size() > CAUSES_SHOWN) {
            out.println("--json gives the causes of the other flows that never finished.");
        }
    }

    /** HPCC's file has the finished flows in the order of their ends. */
    void writeFct(Path file, List<Flow> given, Hosts hosts) throws IOException {
        Multiset<List<Integer>> pairs = HashMultiset.create();
        int[] ports = given.stream()
                .mapToInt(flow -> FIRST_PORT + pairs.add(List.of(flow.from(), flow.to()), 1))
                .toArray();
        Stream<String> lines = IntStream.range(0, flows.size())
                .filter(index -> flows.get(index).fctNs != null)
                .boxed()
                .sorted(Comparator.comparingLong(index -> Objects.requireNonNull(flows.get(index).startNs)
                        + Objects.requireNonNull(flows.get(index).fctNs)))
                .map(index -> {
                    Flow flow = given.get(index);
                    Row row = flows.get(index);
                    return Joiner.on(' ')
                            .join(
                                    address(hosts.id(flow.from())),
                                    address(hosts.id(flow.to())),
                                    ports[index],
                                    flow.label(),
                                    row.bytes,
                                    String.valueOf(row.startNs),
                                    String.valueOf(row.fctNs),
                                    row.standaloneNs);
                });
        MoreFiles.asCharSink(file, StandardCharsets.UTF_8).writeLines(lines, "\n");
    }

    private static String address(int id) {
        return HexFormat.of().toHexDigits(FIRST_ADDRESS + (id << Byte.SIZE));
    }

    private static @Nullable Long orNull(long ns) {
        return ns == Simulation.NEVER ? null : ns;
    }
}
