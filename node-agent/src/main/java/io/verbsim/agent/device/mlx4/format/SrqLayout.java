package io.verbsim.agent.device.mlx4.format;

import io.verbsim.agent.device.format.Layout;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.device.format.Sizes;
import io.verbsim.agent.memory.Heap;

/**
 * All that the adapter is told about an SRQ.
 *
 * @param record the address of the doorbell record that counts receives
 */
public record SrqLayout(Ring ring, int maxSge, long record) implements Layout.OfSrq {
    public static SrqLayout allocate(Heap rings, int maxWr, int maxSge) {
        Mlx4Limits.require("max_wr", maxWr, Mlx4Limits.ATTRIBUTES.getMaxSrqWr());
        Mlx4Limits.require("max_sge", maxSge, Mlx4Limits.ATTRIBUTES.getMaxSrqSge());
        int slots = Sizes.powerOfTwo(Math.max(1, maxWr) + 1);
        int stride = strideFor(maxSge);
        Ring ring = new Ring(rings.allocate((long) slots * stride + Integer.BYTES), slots, stride);
        return new SrqLayout(ring, maxSge, ring.end());
    }

    public static int strideFor(int maxSge) {
        return Sizes.powerOfTwo(SrqNextSegment.LENGTH + Math.max(1, maxSge) * DataSegment.LENGTH);
    }

    public long listAddress(int slot) {
        return ring.addressOf(slot) + SrqNextSegment.LENGTH;
    }

    /** One slot always stays on the free list, for the next freed one to be linked to. */
    @Override
    public int maxWr() {
        return ring.slots() - 1;
    }
}
