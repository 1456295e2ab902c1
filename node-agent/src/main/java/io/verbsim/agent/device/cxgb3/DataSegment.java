package io.verbsim.agent.device.cxgb3;

import io.verbsim.wire.Header;

/** One SGE. */
final class DataSegment extends Header {
    static final int LENGTH = 16;

    private static final int STAG = 0;
    private static final int BYTE_COUNT = 4;
    private static final int ADDRESS = 8;

    void write(int stag, int length, long address) {
        buffer.setInt(offset + STAG, stag).setInt(offset + BYTE_COUNT, length).setLong(offset + ADDRESS, address);
    }

    int stag() {
        return buffer.getInt(offset + STAG);
    }

    long length() {
        return buffer.getUnsignedInt(offset + BYTE_COUNT);
    }

    long address() {
        return buffer.getLong(offset + ADDRESS);
    }
}
