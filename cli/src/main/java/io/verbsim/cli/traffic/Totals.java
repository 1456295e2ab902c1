package io.verbsim.cli.traffic;

import io.verbsim.sdk.Operation;
import java.util.Arrays;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;

/** What the clients have done so far. It is thread-safe. */
public final class Totals {
    private final Map<Operation, Long> requests = new ConcurrentHashMap<>();
    private final LongAdder visits = new LongAdder();
    private final LongAdder checkedBytes = new LongAdder();
    private final LongAdder wrongBytes = new LongAdder();

    /** The requests that succeeded. */
    public long requests() {
        return requests.values().stream().mapToLong(Long::longValue).sum();
    }

    public SortedMap<Operation, Long> requestsByOperation() {
        return new TreeMap<>(requests);
    }

    /** The clients that have come and gone. */
    public long visits() {
        return visits.sum();
    }

    public long checkedBytes() {
        return checkedBytes.sum();
    }

    public long wrongBytes() {
        return wrongBytes.sum();
    }

    void count(Operation operation) {
        requests.merge(operation, 1L, Long::sum);
    }

    void countVisit() {
        visits.increment();
    }

    /** Throws IllegalStateException unless the node holds what it should. */
    void compare(String node, byte[] found, byte[] expected) {
        checkedBytes.add(expected.length);
        int first = Arrays.mismatch(found, expected);
        if (first < 0) {
            return;
        }
        int wrong = 0;
        for (int at = first; at < expected.length; at++) {
            wrong += found[at] == expected[at] ? 0 : 1;
        }
        wrongBytes.add(wrong);
        throw new IllegalStateException(String.format(
                "%s holds %d wrong bytes; the first, at offset %d, is 0x%02x and should be 0x%02x.",
                node, wrong, first, found[first], expected[first]));
    }
}
