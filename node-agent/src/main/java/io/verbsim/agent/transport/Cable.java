package io.verbsim.agent.transport;

import io.verbsim.agent.transport.rate.CongestionControl;
import org.jspecify.annotations.Nullable;

/**
 * What the fabric has told a port about its link. A rate or an MTU of zero means no limit.
 *
 * @param roundTripNs to the farthest host and back, with no queues
 * @param modelsCongestion the port is to take turns packet by packet, and keep no window of its own
 * @param trustsVlan a frame has the priority of its VLAN tag, and not that of its DSCP
 */
public record Cable(
        long bitsPerSecond,
        int mtu,
        long roundTripNs,
        boolean modelsCongestion,
        boolean trustsVlan,
        @Nullable CongestionControl congestionControl) {
    /** In a fabric that models no congestion. */
    public Cable(long bitsPerSecond, int mtu, long roundTripNs) {
        this(bitsPerSecond, mtu, roundTripNs, false, false, null);
    }
}
