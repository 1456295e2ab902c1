package io.verbsim.agent.uverbs;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.agent.memory.Pinnable;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.local.ProcessMemory;
import java.nio.ByteBuffer;
import java.util.function.Consumer;

/**
 * A program's own memory. Nothing can pin it, so a range that the program unmaps faults from then on.
 *
 * <p>One store into another process may show its last byte early, or store it twice. Programs and drivers wait on that
 * very byte, so it goes by itself, after the rest.
 */
abstract class ProcessSpace implements Pinnable {
    final ProcessMemory memory;

    private final ByteBuf word;

    private ProcessSpace(ProcessMemory memory) {
        this.memory = memory;
        this.word = Unpooled.wrappedBuffer(ByteBuffer.allocateDirect(Integer.BYTES));
    }

    @Override
    public final void read(long address, ByteBuf into, int index, int length) {
        if (!memory.read(address, into, index, length)) {
            throw gone(address, length);
        }
    }

    @Override
    public final int readInt(long address) {
        read(address, word, 0, Integer.BYTES);
        return word.getInt(0);
    }

    @Override
    public final void writeInt(long address, int value) {
        storeInOrder(address, word.setInt(0, value), 0, Integer.BYTES);
    }

    @Override
    public final void pin(long address) {}

    @Override
    public final void unpin(long address) {}

    /** Throws unless the program itself may read the range, and if asked, write it. */
    final void require(long address, long length, boolean write) {
        if (!memory.allows(address, length, write)) {
            throw new MemoryFault(Reason.of(
                    UverbsCause.NOT_IN_PROGRAM,
                    "%s bytes at 0x%x are not %s memory of the program",
                    Long.toUnsignedString(length),
                    address,
                    write ? "writable" : "readable"));
        }
    }

    final void store(long address, ByteBuf from, int index, int length) {
        if (length > 0 && !memory.write(address, from, index, length)) {
            throw gone(address, length);
        }
    }

    final void storeInOrder(long address, ByteBuf from, int index, int length) {
        int body = Math.max(0, length - 1);
        store(address, from, index, body);
        store(address + body, from, index + body, length - body);
    }

    abstract MemoryFault gone(long address, int length);

    /** Registered memory. */
    static final class Data extends ProcessSpace {
        Data(ProcessMemory memory) {
            super(memory);
        }

        /** An aligned 64-bit word may be the target of an atomic, which must not be seen half done. */
        @Override
        public void write(long address, ByteBuf from, int index, int length) {
            if (length == Long.BYTES && address % Long.BYTES == 0) {
                store(address, from, index, length);
            } else {
                storeInOrder(address, from, index, length);
            }
        }

        @Override
        public void require(long address, long length) {
            require(address, length, false);
        }

        @Override
        MemoryFault gone(long address, int length) {
            return new MemoryFault(Reason.of(
                    UverbsCause.NOT_IN_PROGRAM,
                    "%d bytes at 0x%x are registered, but the program has %s",
                    length,
                    address,
                    memory.hasEnded() ? "ended" : "unmapped them"));
        }
    }

    /** Rings and doorbell records. An adapter passes over a fault in them, so the listener hears of it too. */
    static final class Rings extends ProcessSpace {
        private final Consumer<Reason> onFault;

        Rings(ProcessMemory memory, Consumer<Reason> onFault) {
            super(memory);
            this.onFault = onFault;
        }

        /** An entry is handed over by a later {@link #writeInt}. */
        @Override
        public void write(long address, ByteBuf from, int index, int length) {
            store(address, from, index, length);
        }

        @Override
        public void require(long address, long length) {
            require(address, length, true);
        }

        @Override
        MemoryFault gone(long address, int length) {
            Reason reason = Reason.of(
                    UverbsCause.RING_UNMAPPED, "the program has unmapped the ring or doorbell record at 0x%x", address);
            onFault.accept(reason);
            return new MemoryFault(reason);
        }
    }
}
