package io.verbsim.runtime.incident;

import com.google.common.base.Ascii;
import com.google.protobuf.Timestamp;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.verbsim.runtime.metrics.Exporter;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The latest incidents, numbered in order. No one cause takes more than a quarter of the room, so that a flood pushes
 * out only its own kind. Used only on its owner's thread.
 */
public final class Journal implements IncidentSink {
    /** A system property that lowers the capacity of every journal. It is not public API. */
    public static final String CAPACITY_PROPERTY = "verbsim.internal.journal";

    private static final long NS_PER_SECOND = 1_000_000_000;

    /** A message may quote what a client sent. */
    private static final int MAX_MESSAGE_CHARS = 1000;

    private final String node;
    private final Scheduler scheduler;
    private final MeterRegistry meters;
    private final int capacity;
    private final int capacityPerCause;
    private final TreeMap<Long, IncidentRecord> kept = new TreeMap<>();
    private final Map<String, ArrayDeque<Long>> numbersByCause = new HashMap<>();
    private final Map<IncidentKind, Map<String, Counter>> counters = new EnumMap<>(IncidentKind.class);
    private final List<Runnable> listeners = new ArrayList<>();
    private long end;

    /**
     * What follows a cursor.
     *
     * @param missed how many incidents between the two cursors had already been given up
     */
    public record Page(List<IncidentRecord> incidents, long nextCursor, long missed) {}

    /** The node's name is empty for the fabric itself. */
    public Journal(String node, Scheduler scheduler, MeterRegistry meters, int capacity) {
        this.node = node;
        this.scheduler = scheduler;
        this.meters = meters;
        this.capacity = Math.min(capacity, Integer.getInteger(CAPACITY_PROPERTY, capacity));
        this.capacityPerCause = Math.max(1, this.capacity / 4);
    }

    @Override
    public IncidentRecord record(IncidentRecord.Builder incident) {
        IncidentRecord stamped = incident.setNode(node)
                .setSentence(Ascii.truncate(incident.getSentence(), MAX_MESSAGE_CHARS, "..."))
                .setTime(now())
                .build();
        count(stamped.getKind(), stamped.getCode());
        keep(stamped);
        return stamped;
    }

    /** The time that an incident recorded now would have. */
    public Timestamp now() {
        return timestamp(scheduler.nowNs());
    }

    public static Timestamp timestamp(long ns) {
        return Timestamp.newBuilder()
                .setSeconds(ns / NS_PER_SECOND)
                .setNanos((int) (ns % NS_PER_SECOND))
                .build();
    }

    public static long nanoseconds(Timestamp time) {
        return time.getSeconds() * NS_PER_SECOND + time.getNanos();
    }

    /** Counts an incident without keeping it. It allocates nothing once the cause has been seen. */
    public void count(IncidentKind kind, String cause) {
        counter(kind, cause).increment();
    }

    /** The count of one cause, which is exported from the first call on. */
    public Counter counter(IncidentKind kind, String cause) {
        Map<String, Counter> byCause = counters.computeIfAbsent(kind, unused -> new HashMap<>());
        Counter counter = byCause.get(cause);
        if (counter == null) {
            counter = Counter.builder("verbsim.incidents")
                    .description("Refused calls, failed requests, NAKs and dropped frames")
                    .tag("kind", Words.name(kind).toLowerCase(Locale.ROOT))
                    .tag("code", cause)
                    .tag(Exporter.NODE_LABEL, node)
                    .register(meters);
            byCause.put(cause, counter);
        }
        return counter;
    }

    /** Keeps an incident that another journal has stamped and counted. */
    public void keep(IncidentRecord incident) {
        ArrayDeque<Long> sameCause = numbersByCause.computeIfAbsent(incident.getCode(), unused -> new ArrayDeque<>());
        sameCause.add(end);
        kept.put(end++, incident);
        if (sameCause.size() > capacityPerCause) {
            forgetOldest(incident.getCode());
        } else if (kept.size() > capacity) {
            forgetOldest(kept.firstEntry().getValue().getCode());
        }
        listeners.forEach(Runnable::run);
    }

    /** The listener is called from inside each call that keeps an incident. */
    public void listen(Runnable listener) {
        listeners.add(listener);
    }

    /** The cursor after the latest incident. The first cursor is zero. */
    public long end() {
        return end;
    }

    /** A cursor beyond the end was given out before a restart, and reads from the start. */
    public Page read(long cursor, int limit, Predicate<IncidentRecord> wanted) {
        long next = Long.compareUnsigned(cursor, end) > 0 ? 0 : cursor;
        long missed = 0;
        List<IncidentRecord> incidents = new ArrayList<>();
        for (Map.Entry<Long, IncidentRecord> entry : kept.tailMap(next).entrySet()) {
            if (incidents.size() == limit) {
                break;
            }
            missed += entry.getKey() - next;
            next = entry.getKey() + 1;
            if (wanted.test(entry.getValue())) {
                incidents.add(entry.getValue());
            }
        }
        return new Page(incidents, next, missed);
    }

    public Stream<IncidentRecord> newestFirst() {
        return kept.descendingMap().values().stream();
    }

    private void forgetOldest(String cause) {
        ArrayDeque<Long> numbers = Objects.requireNonNull(numbersByCause.get(cause));
        kept.remove(numbers.remove());
        if (numbers.isEmpty()) {
            numbersByCause.remove(cause);
        }
    }
}
