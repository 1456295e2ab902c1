package io.verbsim.agent.device.cxgb3.format;

import io.verbsim.agent.device.format.Layout;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.device.format.Sizes;
import io.verbsim.agent.memory.Heap;

/** Where a CQ lies. */
public record CqLayout(int number, Ring ring) implements Layout.OfCq {
    public static CqLayout allocate(Heap rings, int number, int entries) {
        int slots = Sizes.powerOfTwo(entries);
        return new CqLayout(number, new Ring(rings.allocate((slots + 1L) * CqEntry.LENGTH), slots, CqEntry.LENGTH));
    }

    @Override
    public int capacity() {
        return ring.slots();
    }

    /** The word after the last entry, which says that a QP of the CQ is to be flushed. */
    public long errorWord() {
        return ring.end();
    }
}
