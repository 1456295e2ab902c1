package io.verbsim.fabric.topology;

/**
 * What holds for each direction of a link. Zero means no limit, or no delay.
 *
 * @param mtu the most payload in one packet
 * @param bufferBytes how much may wait at a switch for the link
 */
public record LinkTraits(long bitsPerSecond, long latencyNs, int mtu, long bufferBytes, Queueing queueing) {
    public static final LinkTraits IDEAL = new LinkTraits(0, 0, 0, 0);

    private static final int LARGEST_MTU = 4096;

    /** With no flow control and no ECN. */
    public LinkTraits(long bitsPerSecond, long latencyNs, int mtu, long bufferBytes) {
        this(bitsPerSecond, latencyNs, mtu, bufferBytes, Queueing.USUAL);
    }

    /** No packet has more payload than the largest MTU of verbs, so that is as good as no limit. */
    public int mtuOrLargest() {
        return mtu == 0 ? LARGEST_MTU : mtu;
    }

    public boolean takesTime() {
        return bitsPerSecond != 0 || latencyNs != 0;
    }
}
