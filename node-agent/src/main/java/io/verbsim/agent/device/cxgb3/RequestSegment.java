package io.verbsim.agent.device.cxgb3;

import io.verbsim.wire.Header;

/** What a send, a write or a read asks for. Only the last two have the remote address. */
final class RequestSegment extends Header {
    static final int AT = 16;

    /** A read has no gather segment: its one SGE follows at once. */
    static final int SINK_AT = 32;

    static final int READ_FLITS = 6;

    private static final int RDMA_OP = 0;
    private static final int INVALIDATES_SINK = 1;
    private static final int STAG = 4;
    private static final int ADDRESS = 8;

    /** The STag is the peer's: the one to reach, or for a send the one to invalidate. */
    void write(int rdmaOp, boolean invalidatesSink, int stag) {
        buffer.setInt(offset, 0)
                .setByte(offset + RDMA_OP, rdmaOp)
                .setBoolean(offset + INVALIDATES_SINK, invalidatesSink)
                .setInt(offset + STAG, stag);
    }

    int rdmaOp() {
        return buffer.getUnsignedByte(offset + RDMA_OP);
    }

    boolean invalidatesSink() {
        return buffer.getBoolean(offset + INVALIDATES_SINK);
    }

    int stag() {
        return buffer.getInt(offset + STAG);
    }

    long address() {
        return buffer.getLong(offset + ADDRESS);
    }

    void address(long address) {
        buffer.setLong(offset + ADDRESS, address);
    }
}
