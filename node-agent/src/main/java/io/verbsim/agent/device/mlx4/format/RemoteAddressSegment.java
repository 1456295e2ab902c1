package io.verbsim.agent.device.mlx4.format;

import io.verbsim.wire.Header;

/** The target of a write, read or atomic. */
public final class RemoteAddressSegment extends Header {
    public static final int LENGTH = 16;

    private static final int ADDRESS = 0;
    private static final int RKEY = 8;
    private static final int RESERVED = 12;

    public long address() {
        return buffer.getLong(offset + ADDRESS);
    }

    public int rkey() {
        return buffer.getInt(offset + RKEY);
    }

    public void write(long address, int rkey) {
        buffer.setLong(offset + ADDRESS, address).setInt(offset + RKEY, rkey).setInt(offset + RESERVED, 0);
    }
}
