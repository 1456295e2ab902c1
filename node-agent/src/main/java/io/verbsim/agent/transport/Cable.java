package io.verbsim.agent.transport;

/**
 * What the fabric has told a port about its link. A rate or an MTU of zero means no limit.
 *
 * @param roundTripNs to the farthest host and back, with no queues
 */
public record Cable(long bitsPerSecond, int mtu, long roundTripNs) {}
