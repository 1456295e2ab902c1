package io.verbsim.agent.device.hns;

import io.verbsim.agent.device.Ring;
import io.verbsim.agent.device.Sizes;
import io.verbsim.agent.memory.Heap;

/**
 * All that the adapter is told about a CQ.
 *
 * @param record where the consumer index is kept, or {@link Doorbell#NO_RECORD}
 */
record CqLayout(int number, Ring ring, long record) {
    static CqLayout allocate(Heap rings, int number, int entries) {
        int slots = Sizes.powerOfTwo(Math.max(HnsLimits.MIN_DEPTH, entries));
        Ring ring = new Ring(rings.allocate((long) slots * CqEntry.LENGTH + Integer.BYTES), slots, CqEntry.LENGTH);
        return new CqLayout(number, ring, ring.end());
    }
}
