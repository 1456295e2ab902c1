package io.verbsim.agent.device.hns.format;

import io.verbsim.agent.device.format.Layout;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.device.format.Sizes;
import io.verbsim.agent.memory.Heap;

/**
 * All that the adapter is told about a CQ.
 *
 * @param record where the consumer index is kept, or {@link Doorbell#NO_RECORD}
 */
public record CqLayout(int number, Ring ring, long record) implements Layout.OfCq {
    public static CqLayout allocate(Heap rings, int number, int entries) {
        int slots = Sizes.powerOfTwo(Math.max(HnsLimits.MIN_DEPTH, entries));
        Ring ring = new Ring(rings.allocate((long) slots * CqEntry.LENGTH + Integer.BYTES), slots, CqEntry.LENGTH);
        return new CqLayout(number, ring, ring.end());
    }

    @Override
    public int capacity() {
        return ring.slots();
    }
}
