package io.verbsim.cli.perf;

import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** What a test measured. Its components are the keys of {@code perf --json}; those of the other kind of test are null. */
public record Result(
        int bytes,
        long iterations,
        double seconds,
        double mibPerS,
        double opsPerS,
        @Nullable Double peakMibPerS,
        @Nullable Double minUs,
        @Nullable Double maxUs,
        @Nullable Double meanUs,
        @Nullable Double stdevUs,
        @Nullable Double p50Us,
        @Nullable Double p99Us,
        @Nullable Double p999Us) {
    private static final double MIB = 1 << 20;
    private static final double NS_PER_US = 1e3;
    private static final double NS_PER_S = 1e9;

    static Result ofBandwidth(int bytes, long messages, long nanos, double peakPerNs) {
        double seconds = nanos / NS_PER_S;
        double rate = messages / seconds;
        double peak = Math.max(rate, peakPerNs * NS_PER_S);
        return new Result(
                bytes,
                messages,
                seconds,
                rate * bytes / MIB,
                rate,
                peak * bytes / MIB,
                null,
                null,
                null,
                null,
                null,
                null,
                null);
    }

    static Result ofLatency(int bytes, long nanos, Histogram ns) {
        double seconds = nanos / NS_PER_S;
        double rate = ns.getTotalCount() / seconds;
        return new Result(
                bytes,
                ns.getTotalCount(),
                seconds,
                rate * bytes / MIB,
                rate,
                null,
                ns.getMinValue() / NS_PER_US,
                ns.getMaxValue() / NS_PER_US,
                ns.getMean() / NS_PER_US,
                ns.getStdDeviation() / NS_PER_US,
                ns.getValueAtPercentile(50) / NS_PER_US,
                ns.getValueAtPercentile(99) / NS_PER_US,
                ns.getValueAtPercentile(99.9) / NS_PER_US);
    }
}
