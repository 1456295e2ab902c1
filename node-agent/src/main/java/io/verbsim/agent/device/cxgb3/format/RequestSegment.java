package io.verbsim.agent.device.cxgb3.format;

import io.verbsim.wire.Header;

/** What a send, a write or a read asks for. Only the last two have the remote address. */
public final class RequestSegment extends Header {
    public static final int AT = 16;

    /** A read has no gather segment: its one SGE follows at once. */
    public static final int SINK_AT = 32;

    public static final int READ_FLITS = 6;

    private static final int RDMA_OP = 0;
    private static final int INVALIDATES_SINK = 1;
    private static final int STAG = 4;
    private static final int ADDRESS = 8;

    /** The STag is the peer's: the one to reach, or for a send the one to invalidate. */
    public void write(int rdmaOp, boolean invalidatesSink, int stag) {
        buffer.setInt(offset, 0)
                .setByte(offset + RDMA_OP, rdmaOp)
                .setBoolean(offset + INVALIDATES_SINK, invalidatesSink)
                .setInt(offset + STAG, stag);
    }

    public int rdmaOp() {
        return buffer.getUnsignedByte(offset + RDMA_OP);
    }

    public boolean invalidatesSink() {
        return buffer.getBoolean(offset + INVALIDATES_SINK);
    }

    public int stag() {
        return buffer.getInt(offset + STAG);
    }

    public long address() {
        return buffer.getLong(offset + ADDRESS);
    }

    public void address(long address) {
        buffer.setLong(offset + ADDRESS, address);
    }
}
