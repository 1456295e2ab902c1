package io.verbsim.agent.memory;

import io.netty.buffer.ByteBuf;

/** Memory reached by 64-bit address. Every access throws {@link MemoryFault} if part of its range is not mapped. */
public interface AddressSpace {
    void read(long address, ByteBuf into, int index, int length);

    /** Reads part of a message. The rest of its {@linkplain MessageCursor#contiguous contiguous} bytes may be read ahead. */
    default void read(long address, ByteBuf into, int index, int length, MessageCursor message) {
        read(address, into, index, length);
    }

    /**
     * Says that the adapter is about to read send WQEs from this address on, of which the ring has so many bytes more. Until
     * the next doorbell, reads there may show the ring as it is now.
     */
    default void prefetch(long address, long length) {}

    /** If not, a copy of a packet's bytes only moves its message on. */
    default boolean holdsBytes() {
        return true;
    }

    /** Stores in ascending address order. */
    void write(long address, ByteBuf from, int index, int length);

    /** Stores part of a message. If more contiguous bytes are to come, it may land or fault with them. */
    default void write(long address, ByteBuf from, int index, int length, MessageCursor message) {
        write(address, from, index, length);
    }

    /** Loads an aligned big-endian word at once, as owner bits and doorbell records need. */
    int readInt(long address);

    void writeInt(long address, int value);
}
