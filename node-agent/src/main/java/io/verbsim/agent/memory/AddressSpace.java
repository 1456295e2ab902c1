package io.verbsim.agent.memory;

import io.netty.buffer.ByteBuf;

/** Memory reached by 64-bit address. Every access throws {@link MemoryFault} if part of its range is not mapped. */
public interface AddressSpace {
    void read(long address, ByteBuf into, int index, int length);

    /** Stores in ascending address order. */
    void write(long address, ByteBuf from, int index, int length);

    /** Reads part of a message, which goes on for so many bytes after it. Those may be read ahead. */
    default void readPart(long address, ByteBuf into, int index, int length, boolean first, long following) {
        read(address, into, index, length);
    }

    /** Stores part of a message. Unless it is the last at these addresses, it may land or fault with a later part. */
    default void writePart(long address, ByteBuf from, int index, int length, boolean last) {
        write(address, from, index, length);
    }

    /** Loads an aligned big-endian word at once, as owner bits and doorbell records need. */
    int readInt(long address);

    void writeInt(long address, int value);
}
