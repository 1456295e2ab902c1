package io.verbsim.agent.transport.iwarp.tcp;

import java.util.concurrent.TimeUnit;

/** The retransmission timeout of RFC 6298, with bounds that suit a cluster rather than the Internet. */
final class RetransmitTimeout {
    private static final long MIN_NS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final long MAX_BACKOFF_NS = TimeUnit.SECONDS.toNanos(1);
    private static final int TRIES_AT_LONGEST = 10;

    private final long minNs;
    private long smoothedNs = -1;
    private long variationNs;
    private long currentNs;

    RetransmitTimeout(long floorNs) {
        minNs = Math.max(MIN_NS, floorNs);
        currentNs = minNs;
    }

    long currentNs() {
        return currentNs;
    }

    /** Where backing off ends. */
    long longestNs() {
        return Math.max(MAX_BACKOFF_NS, baseNs());
    }

    /** How long timeouts may add up to before the peer is taken for dead. */
    long patienceNs() {
        return TRIES_AT_LONGEST * longestNs();
    }

    void sample(long roundTripNs) {
        boolean first = smoothedNs < 0;
        variationNs = first ? roundTripNs / 2 : (3 * variationNs + Math.abs(smoothedNs - roundTripNs)) / 4;
        smoothedNs = first ? roundTripNs : (7 * smoothedNs + roundTripNs) / 8;
        endBackoff();
    }

    void backOff() {
        currentNs = Math.min(2 * currentNs, longestNs());
    }

    void endBackoff() {
        currentNs = baseNs();
    }

    /** The least margin stands for the clock granularity of the RFC: a simulated path may not vary at all. */
    private long baseNs() {
        return Math.max(minNs, smoothedNs + Math.max(MIN_NS, 4 * variationNs));
    }
}
