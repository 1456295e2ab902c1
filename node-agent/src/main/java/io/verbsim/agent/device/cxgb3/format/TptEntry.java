package io.verbsim.agent.device.cxgb3.format;

import io.netty.buffer.Unpooled;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.wire.Header;

/** A working copy of one entry of the translation and protection table, which lies at the start of card memory. */
public final class TptEntry extends Header {
    static final int LENGTH = 32;

    public static final int REGION = 0;

    /** A window that only the QP that bound it can use, as a type 2 window is. */
    public static final int WINDOW = 2;

    /** A window for its whole PD, as a type 1 window is. */
    public static final int RELAXED_WINDOW = 3;

    private static final int IDENTITY = 0;
    private static final int PROTECTION = 4;
    private static final int PBL_INDEX = 8;
    private static final int BYTE_COUNT = 12;
    private static final int IOVA = 16;
    private static final int PBL_SIZE = 28;
    private static final int STAG_TAG_BITS = 8;

    /** Ours, in a word that T3 uses for windows: the region was mapped by a fast-register. */
    private static final int FAST_REGISTERED = 24;

    private static final int VALID = 1 << 31;
    private static final int TAG_SHIFT = 23;
    private static final int TAG_MASK = 0xff;
    private static final int USABLE = 1 << 22;
    private static final int TYPE_SHIFT = 20;
    private static final int PD_MASK = (1 << TYPE_SHIFT) - 1;

    private static final int RIGHTS_SHIFT = 28;
    private static final int VA_BASED = 1 << 26;
    private static final int BIND_ALLOWED = 1 << 25;
    private static final int PAGE_SIZE_SHIFT = 20;

    private static final int PBL_SIZE_UNIT = 4;

    public TptEntry() {
        wrap(Unpooled.wrappedBuffer(new byte[LENGTH]), 0);
    }

    public static int indexOf(int stag) {
        return stag >>> STAG_TAG_BITS;
    }

    /** Loads the entry of an STag, whatever its tag. */
    public TptEntry load(AddressSpace card, int stag) {
        card.read((long) indexOf(stag) * LENGTH, buffer, 0, LENGTH);
        return this;
    }

    public void store(AddressSpace card, int stag) {
        card.write((long) indexOf(stag) * LENGTH, buffer, 0, LENGTH);
    }

    /** Makes the entry valid but not usable, with no rights. */
    public void define(int stag, int type, int pd, int pblIndex, int pblEntries) {
        clear();
        buffer.setInt(offset + IDENTITY, VALID | (stag & TAG_MASK) << TAG_SHIFT | type << TYPE_SHIFT | (pd & PD_MASK))
                .setInt(offset + PROTECTION, VA_BASED)
                .setInt(offset + PBL_INDEX, pblIndex)
                .setInt(offset + PBL_SIZE, pblEntries / PBL_SIZE_UNIT);
    }

    public void map(int rights, boolean vaBased, int pageShift, long iova, long length) {
        int protection = rights << RIGHTS_SHIFT
                | ((rights & Rights.BIND) != 0 ? BIND_ALLOWED : 0)
                | (vaBased ? VA_BASED : 0)
                | (pageShift - Cxgb3Limits.MIN_PAGE_SHIFT) << PAGE_SIZE_SHIFT;
        buffer.setInt(offset + IDENTITY, identity() | USABLE)
                .setInt(offset + PROTECTION, protection)
                .setInt(offset + BYTE_COUNT, (int) length)
                .setLong(offset + IOVA, iova);
    }

    public void clear() {
        buffer.setZero(offset, LENGTH);
    }

    public boolean isUsable() {
        return (identity() & (VALID | USABLE)) == (VALID | USABLE);
    }

    public boolean isRegion() {
        return (identity() & VALID) != 0 && type() == REGION;
    }

    /** Whether a region is one whose pages change without the driver knowing when. An ordinary one is always usable. */
    public boolean isFastRegister() {
        return !isUsable() || buffer.getBoolean(offset + FAST_REGISTERED);
    }

    public void fastRegistered(boolean value) {
        buffer.setBoolean(offset + FAST_REGISTERED, value);
    }

    public int type() {
        return identity() >>> TYPE_SHIFT & 3;
    }

    /** The base 2 logarithm of the page size, less 12. */
    public int pageSize() {
        return buffer.getInt(offset + PROTECTION) >>> PAGE_SIZE_SHIFT & 0x1f;
    }

    public int pageShift() {
        return pageSize() + Cxgb3Limits.MIN_PAGE_SHIFT;
    }

    public boolean covers(long address, long count) {
        long length = buffer.getUnsignedInt(offset + BYTE_COUNT);
        long start = address - iova();
        return Long.compareUnsigned(start, length) <= 0 && Long.compareUnsigned(count, length - start) <= 0;
    }

    /** The PBL entry of the page in which an address lies. */
    public int pblIndexOf(long address) {
        return buffer.getInt(offset + PBL_INDEX) + (int) ((address - firstPage()) >>> pageShift());
    }

    public long offsetInPage(long address) {
        return address & ((1L << pageShift()) - 1);
    }

    /** The reverse of {@link #pblIndexOf} and {@link #offsetInPage}. */
    public long addressOf(int pblIndex, long offsetInPage) {
        return firstPage() + ((long) (pblIndex - buffer.getInt(offset + PBL_INDEX)) << pageShift()) + offsetInPage;
    }

    private long firstPage() {
        return iova() - offsetInPage(iova());
    }

    private long iova() {
        return buffer.getLong(offset + IOVA);
    }

    private int identity() {
        return buffer.getInt(offset + IDENTITY);
    }
}
