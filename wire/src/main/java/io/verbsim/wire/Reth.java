package io.verbsim.wire;

/** The RDMA extended transport header. */
public final class Reth extends Header {
    public static final int LENGTH = 16;

    private static final int ADDRESS = 0;
    private static final int RKEY = 8;
    private static final int DMA_LENGTH = 12;

    public long address() {
        return buffer.getLong(offset + ADDRESS);
    }

    public Reth address(long value) {
        buffer.setLong(offset + ADDRESS, value);
        return this;
    }

    public int rkey() {
        return buffer.getInt(offset + RKEY);
    }

    public Reth rkey(int value) {
        buffer.setInt(offset + RKEY, value);
        return this;
    }

    public int dmaLength() {
        return buffer.getInt(offset + DMA_LENGTH);
    }

    public Reth dmaLength(int value) {
        buffer.setInt(offset + DMA_LENGTH, value);
        return this;
    }
}
