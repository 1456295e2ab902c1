package io.verbsim.agent.device.cxgb3;

import io.verbsim.wire.Header;

/** The body of a local invalidate. */
final class InvalidateSegment extends Header {
    static final int AT = 16;
    static final int FLITS = 3;

    private static final int STAG = 0;

    int stag() {
        return buffer.getInt(offset + STAG);
    }

    void write(int stag) {
        buffer.setLong(offset, 0).setInt(offset + STAG, stag);
    }
}
