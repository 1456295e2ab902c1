package io.verbsim.agent.verbs;

import java.time.Duration;

/**
 * The settings of a node that are not its device's.
 *
 * @param memoryBytes what the buffers and rings of all contexts may take together
 * @param minAckTimeout a floor under every QP's ACK timeout, so that a pause of a JVM is not taken for loss
 */
public record NodeLimits(long memoryBytes, long contextMemoryBytes, Duration minAckTimeout) {
    public static final NodeLimits LIVE = new NodeLimits(8L << 30, 4L << 30, Duration.ofMillis(200));

    /** Virtual time has no pauses, so timeouts are exactly those of the QP. */
    public static final NodeLimits VIRTUAL = new NodeLimits(LIVE.memoryBytes, LIVE.contextMemoryBytes, Duration.ZERO);
}
