package io.verbsim.agent.device.cxgb3;

import io.verbsim.wire.Header;

/** The body of a receive. The page sizes and PBL indexes are those of a kernel QP, whose addresses are then offsets. */
final class ReceiveSegment extends Header {
    static final int AT = 16;
    static final int SGES_AT = 24;
    static final int FLITS = 13;

    /** Ours, not T3's: in place of a page size, it says that the SGE has a virtual address as on a user QP. */
    static final int VIRTUAL = 0xff;

    private static final int PAGE_SIZES = 0;
    private static final int COUNT = 4;
    private static final int PBL_INDEXES = 72;

    long count() {
        return buffer.getUnsignedInt(offset + COUNT);
    }

    void count(int count) {
        buffer.setInt(offset + COUNT, count);
    }

    void locate(int sge, int pageSize, int pblIndex) {
        buffer.setByte(offset + PAGE_SIZES + sge, pageSize)
                .setInt(offset + PBL_INDEXES + sge * Integer.BYTES, pblIndex);
    }

    int pageSize(int sge) {
        return buffer.getUnsignedByte(offset + PAGE_SIZES + sge);
    }

    int pblIndex(int sge) {
        return buffer.getInt(offset + PBL_INDEXES + sge * Integer.BYTES);
    }
}
