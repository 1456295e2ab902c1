package io.verbsim.agent.device.mlx4.format;

import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.memory.AddressSpace;

/** The start of an SRQ slot: the low half of its first word links it to the slot that is posted after it. */
public final class SrqNextSegment {
    public static final int LENGTH = 16;

    private SrqNextSegment() {}

    /** Whatever the link holds, the result is a slot of the ring. */
    public static int next(AddressSpace rings, Ring ring, int slot) {
        return ring.slotOf(rings.readInt(ring.addressOf(slot)));
    }

    public static void link(AddressSpace rings, Ring ring, int slot, int next) {
        rings.writeInt(ring.addressOf(slot), next);
    }
}
