package io.verbsim.agent.device.cxgb3.format;

import io.verbsim.wire.Header;

/** One SGE. */
public final class DataSegment extends Header {
    public static final int LENGTH = 16;

    private static final int STAG = 0;
    private static final int BYTE_COUNT = 4;
    private static final int ADDRESS = 8;

    public void write(int stag, int length, long address) {
        buffer.setInt(offset + STAG, stag).setInt(offset + BYTE_COUNT, length).setLong(offset + ADDRESS, address);
    }

    public int stag() {
        return buffer.getInt(offset + STAG);
    }

    public long length() {
        return buffer.getUnsignedInt(offset + BYTE_COUNT);
    }

    public long address() {
        return buffer.getLong(offset + ADDRESS);
    }
}
