package io.verbsim.agent.device.hns;

import io.verbsim.agent.device.Ring;
import io.verbsim.agent.device.Sizes;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.Heap;

/**
 * All that the adapter is told about an SRQ.
 *
 * @param index the numbers of the posted slots, in the order of posting
 */
record SrqLayout(int number, Ring wqes, Ring index) {
    static SrqLayout allocate(Heap rings, int number, int maxWr, int maxSge) {
        int slots = Sizes.powerOfTwo(maxWr);
        int stride = ScatterList.segmentsFor(maxSge) * DataSegment.LENGTH;
        Ring wqes = new Ring(rings.allocate((long) slots * (stride + Integer.BYTES)), slots, stride);
        return new SrqLayout(number, wqes, new Ring(wqes.end(), slots, Integer.BYTES));
    }

    /** Whatever the index ring holds, the result is a slot of the SRQ. */
    int readIndex(AddressSpace rings, int count) {
        return wqes.slotOf(Integer.reverseBytes(rings.readInt(index.addressOf(count))));
    }

    void writeIndex(AddressSpace rings, int count, int slot) {
        rings.writeInt(index.addressOf(count), Integer.reverseBytes(slot));
    }
}
