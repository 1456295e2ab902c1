package io.verbsim.agent.device.mlx4;

/** Where a ring lies: a power of two of equal slots, named by an index that runs freely. */
record Ring(long address, int slots, int stride) {
    int slotOf(int index) {
        return index & (slots - 1);
    }

    long addressOf(int index) {
        return address + (long) slotOf(index) * stride;
    }

    /** The owner bit that makes the entry at an index valid. It flips with each lap. */
    boolean ownerAt(int index) {
        return (index & slots) != 0;
    }

    int slotsToEnd(int index) {
        return slots - slotOf(index);
    }

    long end() {
        return address + (long) slots * stride;
    }
}
