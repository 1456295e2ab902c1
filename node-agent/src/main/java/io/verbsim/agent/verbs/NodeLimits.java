package io.verbsim.agent.verbs;

import java.time.Duration;

/**
 * The settings of a node that are not its device's.
 *
 * @param memoryBytes what the buffers and rings of all contexts may take together
 * @param minAckTimeout a floor under every QP's ACK timeout
 */
public record NodeLimits(long memoryBytes, long contextMemoryBytes, Duration minAckTimeout) {
    public static final NodeLimits DEFAULT = new NodeLimits(8L << 30, 4L << 30, Duration.ZERO);
}
