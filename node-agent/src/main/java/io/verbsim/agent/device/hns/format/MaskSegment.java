package io.verbsim.agent.device.hns.format;

import io.netty.buffer.ByteBuf;

/** The one extended slot of a masked atomic. No real driver posts these, so the layout is our own. */
public record MaskSegment(ByteBuf bytes) {
    private static final int SWAP_MASK = 0;
    private static final int COMPARE_MASK = 8;

    /** For a masked fetch-add, the field boundaries. */
    public long swapMask() {
        return bytes.getLongLE(SWAP_MASK);
    }

    public long compareMask() {
        return bytes.getLongLE(COMPARE_MASK);
    }

    public void write(long swapMask, long compareMask) {
        bytes.setLongLE(SWAP_MASK, swapMask).setLongLE(COMPARE_MASK, compareMask);
    }
}
