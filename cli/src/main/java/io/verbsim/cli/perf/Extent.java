package io.verbsim.cli.perf;

import java.time.Duration;

/** How long a test goes on: until each QP has made its iterations, or until the time is up. */
public record Extent(long iterations, long nanos) {
    public static Extent of(long iterations) {
        return new Extent(iterations, Long.MAX_VALUE);
    }

    public static Extent of(Duration time) {
        return new Extent(Long.MAX_VALUE, time.toNanos());
    }

    /** From 0 to 1. */
    double share(long iterationsDone, long nanosPassed) {
        return Math.max((double) iterationsDone / iterations, (double) nanosPassed / nanos);
    }
}
