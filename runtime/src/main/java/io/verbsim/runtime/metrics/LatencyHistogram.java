package io.verbsim.runtime.metrics;

import io.prometheus.metrics.model.snapshots.ClassicHistogramBuckets;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot.HistogramDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.LongStream;

/**
 * Times in fixed buckets. One thread records, and any thread may read. A Micrometer timer would read the clock twice
 * and make several atomic updates for each.
 */
public final class LatencyHistogram {
    private static final double NS_PER_SECOND = 1e9;

    /** 10, 25 and 50 microseconds, and so on by tens up to 5 seconds. */
    private static final long[] BOUNDS_NS = LongStream.iterate(10_000, ns -> ns <= 1_000_000_000, ns -> ns * 10)
            .flatMap(ns -> LongStream.of(ns, ns * 5 / 2, ns * 5))
            .toArray();

    private static final int OVERFLOW = BOUNDS_NS.length;
    private static final int SUM = OVERFLOW + 1;

    private final AtomicLongArray cells = new AtomicLongArray(SUM + 1);

    public void record(long ns) {
        int bucket = 0;
        while (bucket < OVERFLOW && ns > BOUNDS_NS[bucket]) {
            bucket++;
        }
        cells.setOpaque(bucket, cells.getPlain(bucket) + 1);
        cells.setOpaque(SUM, cells.getPlain(SUM) + ns);
    }

    HistogramDataPointSnapshot snapshot(Labels labels) {
        ClassicHistogramBuckets.Builder buckets = ClassicHistogramBuckets.builder();
        for (int bucket = 0; bucket < OVERFLOW; bucket++) {
            buckets.bucket((double) BOUNDS_NS[bucket] / NS_PER_SECOND, cells.getOpaque(bucket));
        }
        buckets.bucket(Double.POSITIVE_INFINITY, cells.getOpaque(OVERFLOW));
        return HistogramDataPointSnapshot.builder()
                .labels(labels)
                .classicHistogramBuckets(buckets.build())
                .sum((double) cells.getOpaque(SUM) / NS_PER_SECOND)
                .build();
    }
}
