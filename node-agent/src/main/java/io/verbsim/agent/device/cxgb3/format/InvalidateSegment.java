package io.verbsim.agent.device.cxgb3.format;

import io.verbsim.wire.Header;

/** The body of a local invalidate. */
public final class InvalidateSegment extends Header {
    public static final int AT = 16;
    public static final int FLITS = 3;

    private static final int STAG = 0;

    public int stag() {
        return buffer.getInt(offset + STAG);
    }

    public void write(int stag) {
        buffer.setLong(offset, 0).setInt(offset + STAG, stag);
    }
}
