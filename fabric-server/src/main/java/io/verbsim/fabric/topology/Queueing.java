package io.verbsim.fabric.topology;

import io.verbsim.wire.Priorities;
import org.jspecify.annotations.Nullable;

/**
 * What the queues at the two ends of a link with a rate do when they fill.
 *
 * @param lossless a bit for each priority that PFC protects
 * @param headroomBytes 0 for as much as can arrive after an XOFF
 * @param ecn null if the file does not say, and the link then marks if the hosts run DCQCN
 * @param trustsVlan whether a host's frames get the priority of their VLAN tag, and not that of their DSCP
 */
public record Queueing(
        FlowControl flowControl,
        int lossless,
        long headroomBytes,
        @Nullable Ecn ecn,
        boolean trustsVlan) {
    public static final Queueing USUAL =
            new Queueing(FlowControl.UNMODELLED, (1 << Priorities.COUNT) - 1, 0, null, false);

    public enum FlowControl {
        /** The link has one FIFO. It drops if it has a buffer, and otherwise the simulator holds the senders back. */
        UNMODELLED,
        PFC,
        CREDITS,
        /** It drops what the switch has no room for. */
        NONE
    }

    /** A threshold of 0 follows the link's rate. */
    public record Ecn(long kminBytes, long kmaxBytes, double pmax) {
        public static final Ecn USUAL = new Ecn(0, 0, 0.2);
        public static final Ecn OFF = new Ecn(Long.MAX_VALUE, Long.MAX_VALUE, 0);

        /** Kmin is 4 KB for each Gb/s, and Kmax four times that. Below 10 Gb/s they stay, so as to remain many packets. */
        private static final long BITS_PER_KMIN_BYTE = 250_000;

        private static final long LEAST_KMIN_BYTES = 40_000;

        public Ecn at(long bitsPerSecond) {
            long usual = Math.max(LEAST_KMIN_BYTES, bitsPerSecond / BITS_PER_KMIN_BYTE);
            long kmin = kminBytes != 0 ? kminBytes : kmaxBytes != 0 ? kmaxBytes / 4 : usual;
            return new Ecn(kmin, kmaxBytes != 0 ? kmaxBytes : 4 * kmin, pmax);
        }
    }

    public Queueing with(FlowControl other) {
        return new Queueing(other, lossless, headroomBytes, ecn, trustsVlan);
    }
}
