package io.verbsim.agent.device.hns.format;

import io.netty.buffer.ByteBuf;

/** The rest of an RC send WQE: where it goes, and then two data segments, inline bytes, or an atomic. */
public record ConnectedWqe(ByteBuf bytes) {
    public static final int DATA = 32;
    static final int SEGMENTS = 2;
    static final int MAX_INLINE = SEGMENTS * DataSegment.LENGTH;

    private static final int RKEY = 20;
    private static final int REMOTE_ADDRESS = 24;
    private static final int SWAP_OR_ADD = 48;
    private static final int COMPARE = 56;

    public int rkey() {
        return bytes.getIntLE(RKEY);
    }

    public long remoteAddress() {
        return bytes.getLongLE(REMOTE_ADDRESS);
    }

    public void remote(long address, int rkey) {
        bytes.setIntLE(RKEY, rkey).setLongLE(REMOTE_ADDRESS, address);
    }

    public long swapOrAdd() {
        return bytes.getLongLE(SWAP_OR_ADD);
    }

    public long compare() {
        return bytes.getLongLE(COMPARE);
    }

    public void operands(long swapOrAdd, long compare) {
        bytes.setLongLE(SWAP_OR_ADD, swapOrAdd).setLongLE(COMPARE, compare);
    }

    public void inline(ByteBuf from, int length) {
        bytes.setBytes(DATA, from, 0, length);
    }
}
