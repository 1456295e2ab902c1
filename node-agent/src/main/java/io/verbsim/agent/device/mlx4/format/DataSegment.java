package io.verbsim.agent.device.mlx4.format;

import io.verbsim.wire.Frame;
import io.verbsim.wire.Header;

/** One SGE. In a send WQE, a byte count with its top bit set is instead the header of so many inline bytes. */
public final class DataSegment extends Header {
    public static final int LENGTH = 16;
    public static final int INLINE_HEADER = 4;
    public static final int INLINE = 1 << 31;

    /** The key of the empty segment that ends a short receive list. */
    private static final int INVALID_LKEY = 0x100;

    private static final int BYTE_COUNT = 0;
    private static final int LKEY = 4;
    private static final int ADDRESS = 8;

    public int byteCount() {
        return buffer.getInt(offset + BYTE_COUNT);
    }

    /** The card takes a byte count of zero for 2 GiB. */
    public long length() {
        return byteCount() == 0 ? 1L << 31 : Integer.toUnsignedLong(byteCount());
    }

    public int lkey() {
        return buffer.getInt(offset + LKEY);
    }

    public long address() {
        return buffer.getLong(offset + ADDRESS);
    }

    public boolean isInline() {
        return (byteCount() & INLINE) != 0;
    }

    public int inlineLength() {
        return byteCount() & ~INLINE;
    }

    boolean endsList() {
        return byteCount() == 0 && lkey() == INVALID_LKEY;
    }

    public void write(int byteCount, int lkey, long address) {
        buffer.setInt(offset + BYTE_COUNT, byteCount)
                .setInt(offset + LKEY, lkey)
                .setLong(offset + ADDRESS, address);
    }

    void writeEndOfList() {
        write(0, INVALID_LKEY, 0);
    }

    public void writeInlineHeader(int length) {
        buffer.setInt(offset + BYTE_COUNT, INLINE | length);
    }

    /** Four inline zeros, which end an MLX WQE and stand for the ICRC. */
    public void writeIcrcSlot() {
        writeInlineHeader(Frame.ICRC_LENGTH);
        buffer.setZero(offset + INLINE_HEADER, Frame.ICRC_LENGTH);
    }

    public boolean isIcrcSlot() {
        return byteCount() == (INLINE | Frame.ICRC_LENGTH);
    }
}
