package io.verbsim.agent.device.cxgb3.format;

import io.verbsim.agent.device.format.Sizes;
import java.util.BitSet;

/** Gives out the lowest free PBL entries, in units of 256 bytes. The limit on keys, or on STag0 receives, bounds it. */
public final class PblPool implements PblSpace {
    public static final int ENTRIES_PER_UNIT = 32;

    /** The entries before this one are for regions, none of which takes more than two units. */
    public static final int FIRST_FOR_STAG0 = 2 * ENTRIES_PER_UNIT * Cxgb3Limits.ATTRIBUTES.getMaxMr();

    private final int start;
    private final BitSet taken = new BitSet();

    /** No unit below this one is free. */
    private int lowest;

    public PblPool(int start) {
        this.start = start;
    }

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
        return start + first * ENTRIES_PER_UNIT;
    }

    @Override
    public void free(int index, int entries) {
        int first = (index - start) / ENTRIES_PER_UNIT;
        taken.clear(first, first + Sizes.units(entries, ENTRIES_PER_UNIT));
        lowest = Math.min(lowest, first);
    }
}
