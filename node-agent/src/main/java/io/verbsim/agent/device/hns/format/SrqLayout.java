package io.verbsim.agent.device.hns.format;

import io.verbsim.agent.device.format.Layout;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.device.format.Sizes;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.Heap;

/**
 * All that the adapter is told about an SRQ.
 *
 * @param index the numbers of the posted slots, in the order of posting
 */
public record SrqLayout(int number, Ring wqes, Ring index) implements Layout.OfSrq {
    public static SrqLayout allocate(Heap rings, int number, int maxWr, int maxSge) {
        int slots = Sizes.powerOfTwo(maxWr);
        int stride = ScatterList.segmentsFor(maxSge) * DataSegment.LENGTH;
        Ring wqes = new Ring(rings.allocate((long) slots * (stride + Integer.BYTES)), slots, stride);
        return new SrqLayout(number, wqes, new Ring(wqes.end(), slots, Integer.BYTES));
    }

    @Override
    public int maxWr() {
        return wqes.slots();
    }

    @Override
    public int maxSge() {
        return ScatterList.maxSge(wqes);
    }

    /** Whatever the index ring holds, the result is a slot of the SRQ. */
    public int readIndex(AddressSpace rings, int count) {
        return wqes.slotOf(Integer.reverseBytes(rings.readInt(index.addressOf(count))));
    }

    public void writeIndex(AddressSpace rings, int count, int slot) {
        rings.writeInt(index.addressOf(count), Integer.reverseBytes(slot));
    }
}
