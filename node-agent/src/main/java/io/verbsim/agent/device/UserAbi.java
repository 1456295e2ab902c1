package io.verbsim.agent.device;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.memory.Pinnable;

/**
 * What a device's kernel driver says to its user driver, for a program that brings the latter. Each command and each
 * response ends in a part of the device's own, which is little-endian.
 */
public interface UserAbi {
    int version();

    /** The PCI identity by which libibverbs picks the driver. */
    String modalias();

    /** The bits of a completion's timestamp, which counts nanoseconds. */
    long timestampMask();

    void writeContext(ByteBuf response);

    /** Ends the response that announces a PD, a CQ or an SRQ. */
    void writeNumber(ByteBuf response, int number);

    /**
     * Puts an adapter on the rings that a creating command names, in place of allocating any.
     *
     * @param timestamps whether the entries of a CQ carry the time
     */
    Queues ringsOf(ByteBuf command, Pinnable rings, boolean timestamps);
}
