package io.verbsim.agent.device.cxgb3.format;

import io.verbsim.agent.device.dump.SegmentDump;
import io.verbsim.agent.memory.Mapping;
import io.verbsim.v1.FastReg;
import io.verbsim.wire.Header;

/** The body of a fast-register. Pages past the tenth lie in the next slot, after its first flit. */
public final class FastRegisterSegment extends Header {
    public static final int AT = 16;
    public static final int PAGES_IN_FIRST_SLOT = 10;

    private static final int STAG = 0;
    private static final int LENGTH = 4;
    private static final int IOVA = 8;
    private static final int PAGE_COUNT = 16;
    private static final int PAGE_SIZE = 17;
    private static final int VA_BASED = 18;
    private static final int RIGHTS = 19;
    private static final int PAGES = 24;
    private static final int FRAGMENT_PAGES = WqeHeader.SLOT + WqeHeader.FLIT - AT;

    public static int flits(int pages) {
        return (AT + PAGES) / WqeHeader.FLIT + Math.min(pages, PAGES_IN_FIRST_SLOT);
    }

    public static int fragmentFlits(int pages) {
        return 1 + pages - PAGES_IN_FIRST_SLOT;
    }

    public void write(FastReg request) {
        buffer.setInt(offset + STAG, request.getKey())
                .setInt(offset + LENGTH, (int) request.getLength())
                .setLong(offset + IOVA, request.getIova())
                .setByte(offset + PAGE_COUNT, request.getPagesCount())
                .setByte(offset + PAGE_SIZE, request.getPageShift() - Cxgb3Limits.MIN_PAGE_SHIFT)
                .setBoolean(offset + VA_BASED, true)
                .setByte(offset + RIGHTS, Rights.ofRegion(request.getAccess()));
        for (int page = 0; page < request.getPagesCount(); page++) {
            buffer.setLong(pageOffset(page), request.getPages(page));
        }
    }

    public int pageCount() {
        return buffer.getUnsignedByte(offset + PAGE_COUNT);
    }

    public int pageShift() {
        return bits(PAGE_SIZE, 0, 5) + Cxgb3Limits.MIN_PAGE_SHIFT;
    }

    public boolean vaBased() {
        return bits(VA_BASED, 0, 1) != 0;
    }

    /** Reads a segment whose page count is within the limit. */
    public void readInto(Mapping mapping) {
        mapping.key = buffer.getInt(offset + STAG);
        mapping.length = buffer.getUnsignedInt(offset + LENGTH);
        mapping.address = buffer.getLong(offset + IOVA);
        mapping.pageShift = pageShift();
        mapping.access = Rights.toAccess(buffer.getByte(offset + RIGHTS));
        if (mapping.pages.length != pageCount()) {
            mapping.pages = new long[pageCount()];
        }
        for (int page = 0; page < mapping.pages.length; page++) {
            mapping.pages[page] = buffer.getLong(pageOffset(page));
        }
    }

    /** All but the pages. */
    public void describe(SegmentDump fields) {
        fields.hex("stag", buffer.getInt(offset + STAG))
                .number("length", buffer.getInt(offset + LENGTH))
                .hex("iova", buffer.getLong(offset + IOVA))
                .number("pages", pageCount())
                .number("page_shift", pageShift())
                .flag("VA_BASED", vaBased());
        Rights.describe(buffer.getByte(offset + RIGHTS), fields);
    }

    private int pageOffset(int page) {
        return page < PAGES_IN_FIRST_SLOT
                ? offset + PAGES + page * Long.BYTES
                : offset + FRAGMENT_PAGES + (page - PAGES_IN_FIRST_SLOT) * Long.BYTES;
    }
}
