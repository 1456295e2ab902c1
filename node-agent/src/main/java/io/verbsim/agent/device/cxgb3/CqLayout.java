package io.verbsim.agent.device.cxgb3;

import io.verbsim.agent.device.Ring;
import io.verbsim.agent.device.Sizes;
import io.verbsim.agent.memory.Heap;

/** Where a CQ lies. */
record CqLayout(int number, Ring ring) {
    static CqLayout allocate(Heap rings, int number, int entries) {
        int slots = Sizes.powerOfTwo(entries);
        return new CqLayout(number, new Ring(rings.allocate((slots + 1L) * CqEntry.LENGTH), slots, CqEntry.LENGTH));
    }

    /** The word after the last entry, which says that a user QP of the CQ is to be flushed. */
    long errorWord() {
        return ring.end();
    }
}
