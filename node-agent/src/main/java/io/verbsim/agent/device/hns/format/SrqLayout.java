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
 * @param record where the head is kept, or {@link Doorbell#NO_RECORD}
 */
public record SrqLayout(int number, Ring wqes, Ring index, long record) implements Layout.OfSrq {
    public static SrqLayout allocate(Heap rings, int number, int maxWr, int maxSge) {
        int slots = Sizes.powerOfTwo(maxWr);
        long buffer = rings.allocate((long) slots * (strideFor(maxSge) + Integer.BYTES));
        return at(number, buffer, buffer + (long) slots * strideFor(maxSge), Doorbell.NO_RECORD, maxWr, maxSge);
    }

    public static SrqLayout at(int number, long wqes, long index, long record, int maxWr, int maxSge) {
        int slots = Sizes.powerOfTwo(maxWr);
        return new SrqLayout(
                number, new Ring(wqes, slots, strideFor(maxSge)), new Ring(index, slots, Integer.BYTES), record);
    }

    private static int strideFor(int maxSge) {
        return ScatterList.segmentsFor(maxSge) * DataSegment.LENGTH;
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
