package io.verbsim.cli.flows;

import com.fasterxml.jackson.databind.SequenceWriter;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.dataformat.csv.CsvMapper;
import com.fasterxml.jackson.dataformat.csv.CsvSchema;
import com.google.common.io.Closer;
import io.verbsim.agent.bare.WriteStream;
import io.verbsim.fabric.forwarding.Direction;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Writes queue lengths, pauses and rates over time as CSV files, for as long as flows are under way. */
final class Sampler implements Closeable {
    /** An interval that the user has left open gives about this many samples, and doubles after four times as many. */
    private static final int USUAL_SAMPLES = 1000;

    private static final long LEAST_INTERVAL_NS = 1000;

    private final Testbed bed;
    private final Simulation simulation;
    private final List<Flow> flows;
    private final List<Direction> directions;
    private final long[] queuedBytes;
    private final long[] stoppedNs;
    private final long[] sentBytes;
    private final Closer files = Closer.create();
    private final SequenceWriter queues;
    private final SequenceWriter rates;
    private final boolean adapts;
    private Map<WriteStream, Long> arrived = new HashMap<>();
    private long intervalNs;
    private int samples;
    private boolean due;

    Sampler(Path directory, Testbed bed, Simulation simulation, List<Flow> flows, @Nullable Duration interval)
            throws IOException {
        this.bed = bed;
        this.simulation = simulation;
        this.flows = flows;
        directions = bed.directions().toList();
        queuedBytes = new long[directions.size()];
        stoppedNs = new long[directions.size()];
        sentBytes = new long[directions.size()];
        adapts = interval == null;
        intervalNs = interval != null ? interval.toNanos() : usualIntervalNs();
        queues = open(
                directory.resolve("links.csv"), "time_ns", "from", "to", "link", "queue_bytes", "gbps", "paused_ns");
        rates = open(directory.resolve("rates.csv"), "time_ns", "flow", "from", "to", "goodput_gbps", "allowed_gbps");
        simulation.onStart(this::awaitNext);
    }

    @Override
    public void close() throws IOException {
        files.close();
    }

    /** From a lower bound of the run's length: the span of the starts, and the bytes of the busiest host. */
    private long usualIntervalNs() {
        LongSummaryStatistics starts = flows.stream().mapToLong(Flow::startNs).summaryStatistics();
        double busiestNs = flows.stream()
                .collect(Collectors.groupingBy(Flow::to, Collectors.summingLong(Flow::bytes)))
                .entrySet()
                .stream()
                .mapToDouble(host -> (double) host.getValue()
                        * Byte.SIZE
                        * 1e9
                        / (double) bed.host(host.getKey())
                                .uplink()
                                .link()
                                .spec()
                                .traits()
                                .bitsPerSecond())
                .max()
                .orElseThrow();
        double wantedNs = Math.max(busiestNs, (double) (starts.getMax() - starts.getMin())) / USUAL_SAMPLES;
        return Math.max(1, (long) (wantedNs / LEAST_INTERVAL_NS)) * LEAST_INTERVAL_NS;
    }

    private SequenceWriter open(Path file, String... headings) throws IOException {
        return files.register(new CsvMapper()
                .writer(CsvSchema.builder()
                        .addColumns(List.of(headings), CsvSchema.ColumnType.STRING)
                        .build()
                        .withHeader())
                .without(SerializationFeature.FLUSH_AFTER_WRITE_VALUE)
                .writeValues(Files.newBufferedWriter(file)));
    }

    private void awaitNext() {
        if (!due) {
            due = true;
            bed.clock.at(bed.clock.nowNs() + intervalNs, this::sample);
        }
    }

    private void sample(long nowNs) {
        due = false;
        try {
            sampleLinks(nowNs);
            sampleFlows(nowNs);
        } catch (IOException e) {
            throw new UncheckedIOException("cannot write the samples: " + e.getMessage(), e);
        }
        if (adapts && ++samples % (4 * USUAL_SAMPLES) == 0) {
            intervalNs *= 2;
        }
        if (!simulation.underWay.isEmpty()) {
            awaitNext();
        }
    }

    /** A link that is idle has no row, unless its queue has just emptied. */
    private void sampleLinks(long nowNs) throws IOException {
        for (int index = 0; index < directions.size(); index++) {
            Direction way = directions.get(index);
            long stopped = way.stoppedNs();
            if (way.queuedBytes() != 0
                    || queuedBytes[index] != 0
                    || stopped != stoppedNs[index]
                    || way.bytes() != sentBytes[index]) {
                queues.write(List.of(
                        nowNs,
                        way.from().name(),
                        way.to().name(),
                        way.link().name(),
                        way.queuedBytes(),
                        gigabits(way.bytes() - sentBytes[index]),
                        stopped - stoppedNs[index]));
            }
            queuedBytes[index] = way.queuedBytes();
            stoppedNs[index] = stopped;
            sentBytes[index] = way.bytes();
        }
    }

    /** In a ring several flows may wait on one connection, whose rate is that of the oldest. */
    private void sampleFlows(long nowNs) throws IOException {
        Map<WriteStream, Long> now = new HashMap<>();
        for (Map.Entry<Integer, WriteStream> entry : simulation.underWay.entrySet()) {
            WriteStream stream = entry.getValue();
            Flow flow = flows.get(entry.getKey());
            long packets = now.put(stream, stream.arrivedPackets()) != null
                    ? 0
                    : stream.arrivedPackets() - arrived.getOrDefault(stream, 0L);
            OptionalDouble allowed = stream.allowedBitsPerSecond();
            rates.write(List.of(
                    nowNs,
                    entry.getKey(),
                    bed.host(flow.from()).name(),
                    bed.host(flow.to()).name(),
                    gigabits(packets * Math.min(bed.mtu, flow.bytes())),
                    allowed.isPresent() ? (Object) rounded(allowed.getAsDouble() / 1e9) : ""));
        }
        simulation.ring.values().forEach(stream -> now.put(stream, stream.arrivedPackets()));
        arrived = now;
    }

    private BigDecimal gigabits(long bytes) {
        return rounded((double) bytes * Byte.SIZE / (double) intervalNs);
    }

    private static BigDecimal rounded(double value) {
        return BigDecimal.valueOf(Math.round(value * 1e6), 6);
    }
}
