package io.verbsim.agent.verbs;

import io.verbsim.agent.memory.HeapShare;
import java.time.Duration;

/**
 * The settings of a node that are not its device's.
 *
 * @param memoryBytes what the buffers and rings of all contexts may take together
 * @param minAckTimeout a floor under every QP's ACK timeout
 */
public record NodeLimits(long memoryBytes, long contextMemoryBytes, Duration minAckTimeout, HeapShare.Budget heap) {
    public static final NodeLimits DEFAULT = new NodeLimits(8L << 30, 4L << 30, Duration.ZERO);

    /** With the heap that all the nodes of this JVM share. */
    public NodeLimits(long memoryBytes, long contextMemoryBytes, Duration minAckTimeout) {
        this(memoryBytes, contextMemoryBytes, minAckTimeout, HeapShare.Budget.OF_JVM);
    }
}
