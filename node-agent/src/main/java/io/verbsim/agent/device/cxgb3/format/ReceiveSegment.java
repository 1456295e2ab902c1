package io.verbsim.agent.device.cxgb3.format;

import io.verbsim.wire.Header;

/** The body of a receive. The page sizes and PBL indexes are those of a kernel QP, whose addresses are then offsets. */
public final class ReceiveSegment extends Header {
    public static final int AT = 16;
    public static final int SGES_AT = 24;
    public static final int FLITS = 13;

    /** Ours, not T3's: in place of a page size, it says that the SGE has a virtual address as on a user QP. */
    public static final int VIRTUAL = 0xff;

    private static final int PAGE_SIZES = 0;
    private static final int COUNT = 4;
    private static final int PBL_INDEXES = 72;

    public long count() {
        return buffer.getUnsignedInt(offset + COUNT);
    }

    public void count(int count) {
        buffer.setInt(offset + COUNT, count);
    }

    public void locate(int sge, int pageSize, int pblIndex) {
        buffer.setByte(offset + PAGE_SIZES + sge, pageSize)
                .setInt(offset + PBL_INDEXES + sge * Integer.BYTES, pblIndex);
    }

    public int pageSize(int sge) {
        return buffer.getUnsignedByte(offset + PAGE_SIZES + sge);
    }

    public int pblIndex(int sge) {
        return buffer.getInt(offset + PBL_INDEXES + sge * Integer.BYTES);
    }
}
