package io.verbsim.agent.device.cxgb3;

import io.verbsim.agent.device.Sizes;
import java.util.BitSet;

/** Gives out the lowest free PBL entries, in units of 256 bytes. The limits on keys and STag0 receives bound it. */
final class PblPool implements PblSpace {
    static final int ENTRIES_PER_UNIT = 32;

    private final BitSet taken = new BitSet();

    /** No unit below this one is free. */
    private int lowest;

    @Override
    public int allocate(int entries) {
        int units = Sizes.units(entries, ENTRIES_PER_UNIT);
        lowest = taken.nextClearBit(lowest);
        int first = lowest;
        for (int unit = first + 1; unit < first + units; unit++) {
            if (taken.get(unit)) {
                first = unit = taken.nextClearBit(unit);
            }
        }
        taken.set(first, first + units);
        return first * ENTRIES_PER_UNIT;
    }

    @Override
    public void free(int index, int entries) {
        int first = index / ENTRIES_PER_UNIT;
        taken.clear(first, first + Sizes.units(entries, ENTRIES_PER_UNIT));
        lowest = Math.min(lowest, first);
    }
}
