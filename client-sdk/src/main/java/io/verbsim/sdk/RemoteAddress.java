package io.verbsim.sdk;

import java.nio.ByteBuffer;

/**
 * A place in a peer's memory. A program sends these two numbers to the peer that is to use them, as {@link #toBytes} or
 * in any other way.
 *
 * @param address the address as the key reaches it
 * @param rkey the key of a region or window
 */
public record RemoteAddress(long address, int rkey) {
    /** The length of {@link #toBytes}. */
    public static final int BYTES = Long.BYTES + Integer.BYTES;

    /**
     * Reads what {@link #toBytes} wrote. It ignores what follows, such as the padding of private data.
     *
     * @throws IllegalArgumentException if there are fewer than {@link #BYTES} bytes
     */
    public static RemoteAddress fromBytes(byte[] bytes) {
        if (bytes.length < BYTES) {
            throw new IllegalArgumentException(
                    "A remote address takes " + BYTES + " bytes, but there are only " + bytes.length + ".");
        }
        ByteBuffer in = ByteBuffer.wrap(bytes);
        return new RemoteAddress(in.getLong(), in.getInt());
    }

    /** The address and then the key, both big-endian as in a RETH, for private data or a send. */
    public byte[] toBytes() {
        return ByteBuffer.allocate(BYTES).putLong(address).putInt(rkey).array();
    }

    /** The place that many bytes further on. */
    public RemoteAddress plus(long offset) {
        return new RemoteAddress(address + offset, rkey);
    }
}
