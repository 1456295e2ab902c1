package io.verbsim.wire.iwarp;

import io.verbsim.wire.Header;

/** What follows the DDP header of a read request. The response is a tagged message to the sink. */
public final class ReadRequest extends Header {
    public static final int LENGTH = 28;

    private static final int SINK_STAG = 0;
    private static final int SINK_OFFSET = 4;
    private static final int SIZE = 12;
    private static final int SOURCE_STAG = 16;
    private static final int SOURCE_OFFSET = 20;

    public int sinkStag() {
        return buffer.getInt(offset + SINK_STAG);
    }

    public long sinkOffset() {
        return buffer.getLong(offset + SINK_OFFSET);
    }

    public ReadRequest sink(int stag, long taggedOffset) {
        buffer.setInt(offset + SINK_STAG, stag).setLong(offset + SINK_OFFSET, taggedOffset);
        return this;
    }

    public long size() {
        return buffer.getUnsignedInt(offset + SIZE);
    }

    public ReadRequest size(long value) {
        buffer.setInt(offset + SIZE, (int) value);
        return this;
    }

    public int sourceStag() {
        return buffer.getInt(offset + SOURCE_STAG);
    }

    public long sourceOffset() {
        return buffer.getLong(offset + SOURCE_OFFSET);
    }

    public ReadRequest source(int stag, long taggedOffset) {
        buffer.setInt(offset + SOURCE_STAG, stag).setLong(offset + SOURCE_OFFSET, taggedOffset);
        return this;
    }
}
