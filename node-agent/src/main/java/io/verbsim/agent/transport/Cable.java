package io.verbsim.agent.transport;

/**
 * What the fabric has told a port about its link. A rate or an MTU of zero means no limit.
 *
 * @param roundTripNs to the farthest host and back, with no queues
 * @param slowestBitsPerSecond of all the links that the node's frames may cross
 */
public record Cable(long bitsPerSecond, int mtu, long roundTripNs, long slowestBitsPerSecond) {
    /** How long the fabric's slowest link takes for this many bytes. */
    public long slowestNs(long bytes) {
        return slowestBitsPerSecond == 0 ? 0 : (long) (1e9 * Byte.SIZE * bytes / slowestBitsPerSecond);
    }
}
