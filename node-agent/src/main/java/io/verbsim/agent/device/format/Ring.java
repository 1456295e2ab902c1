package io.verbsim.agent.device.format;

/** Where a ring lies: a power of two of equal slots, named by an index that runs freely. */
public record Ring(long address, int slots, int stride) {
    public int slotOf(int index) {
        return index & (slots - 1);
    }

    public long addressOf(int index) {
        return address + (long) slotOf(index) * stride;
    }

    /** Whether an index is on an odd lap, counting from 0, which is what owner bits tell. */
    public boolean onOddLap(int index) {
        return (index & slots) != 0;
    }

    public int slotsToEnd(int index) {
        return slots - slotOf(index);
    }

    public long end() {
        return address + (long) slots * stride;
    }
}
