package io.verbsim.fabric.topology;

/**
 * What holds for each direction of a link. Zero means no limit, or no delay.
 *
 * @param mtu the most payload in one packet
 * @param bufferBytes how much may wait at a switch for the link
 */
public record LinkTraits(long bitsPerSecond, long latencyNs, int mtu, long bufferBytes) {
    public static final LinkTraits IDEAL = new LinkTraits(0, 0, 0, 0);

    public boolean takesTime() {
        return bitsPerSecond != 0 || latencyNs != 0;
    }
}
