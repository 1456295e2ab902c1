package io.verbsim.agent.device.mlx4;

import io.verbsim.wire.Header;

/** The target of a write, read or atomic. */
final class RemoteAddressSegment extends Header {
    static final int LENGTH = 16;

    private static final int ADDRESS = 0;
    private static final int RKEY = 8;
    private static final int RESERVED = 12;

    long address() {
        return buffer.getLong(offset + ADDRESS);
    }

    int rkey() {
        return buffer.getInt(offset + RKEY);
    }

    void write(long address, int rkey) {
        buffer.setLong(offset + ADDRESS, address).setInt(offset + RKEY, rkey).setInt(offset + RESERVED, 0);
    }
}
