package io.verbsim.agent.device.mlx4.format;

import io.verbsim.wire.Header;

/** The operands of an atomic. Only a masked compare-swap has the masks. */
public final class AtomicSegment extends Header {
    public static final int LENGTH = 16;
    public static final int MASKED_LENGTH = 32;

    private static final int SWAP_OR_ADD = 0;
    private static final int COMPARE = 8;
    private static final int SWAP_MASK = 16;
    private static final int COMPARE_MASK = 24;

    public long swapOrAdd() {
        return buffer.getLong(offset + SWAP_OR_ADD);
    }

    /** For a masked fetch-add, the field boundaries. */
    public long compare() {
        return buffer.getLong(offset + COMPARE);
    }

    public long swapMask() {
        return buffer.getLong(offset + SWAP_MASK);
    }

    public long compareMask() {
        return buffer.getLong(offset + COMPARE_MASK);
    }

    public AtomicSegment operands(long swapOrAdd, long compare) {
        buffer.setLong(offset + SWAP_OR_ADD, swapOrAdd).setLong(offset + COMPARE, compare);
        return this;
    }

    public void masks(long swapMask, long compareMask) {
        buffer.setLong(offset + SWAP_MASK, swapMask).setLong(offset + COMPARE_MASK, compareMask);
    }
}
