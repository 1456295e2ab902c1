package io.verbsim.agent.uverbs;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.agent.memory.MessageCursor;
import io.verbsim.agent.memory.Pinnable;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.local.MemoryMap;
import io.verbsim.runtime.local.ProcessMemory;
import java.nio.ByteBuffer;
import java.util.function.Consumer;

/** A program's own memory. Nothing can pin it, so a range that the program unmaps faults from then on. */
abstract class ProcessSpace implements Pinnable {
    final ProcessMemory memory;
    final BufferedProcessMemory buffered;

    private final ByteBuf word = Unpooled.wrappedBuffer(ByteBuffer.allocateDirect(Integer.BYTES));

    /** What {@link #require} goes by. It is read for each command that names memory. */
    MemoryMap map = MemoryMap.EMPTY;

    private ProcessSpace(ProcessMemory memory, BufferedProcessMemory buffered) {
        this.memory = memory;
        this.buffered = buffered;
    }

    @Override
    public final void read(long address, ByteBuf into, int index, int length) {
        check(memory.read(address, into, index, length), address, length);
    }

    @Override
    public final int readInt(long address) {
        read(address, word, 0, Integer.BYTES);
        return word.getInt(0);
    }

    @Override
    public final void writeInt(long address, int value) {
        check(buffered.write(address, word.setInt(0, value), 0, Integer.BYTES), address, Integer.BYTES);
    }

    @Override
    public final void pin(long address) {}

    @Override
    public final void unpin(long address) {}

    /** Throws unless the program itself may read the range, and if asked, write it. */
    final void require(long address, long length, boolean write) {
        if (!map.allows(address, length, write)) {
            throw new MemoryFault(Reason.of(
                    UverbsCause.NOT_IN_PROGRAM,
                    "%s bytes at 0x%x are not %s memory of the program",
                    Long.toUnsignedString(length),
                    address,
                    write ? "writable" : "readable"));
        }
    }

    final void check(boolean reached, long address, int length) {
        if (!reached) {
            throw new MemoryFault(gone(address, length));
        }
    }

    abstract Reason gone(long address, int length);

    /** Registered memory. */
    static final class Data extends ProcessSpace {
        Data(ProcessMemory memory, BufferedProcessMemory buffered) {
            super(memory, buffered);
        }

        @Override
        public void read(long address, ByteBuf into, int index, int length, MessageCursor message) {
            check(buffered.read(address, into, index, length, message), address, length);
        }

        @Override
        public void write(long address, ByteBuf from, int index, int length) {
            check(
                    isWord(address, length)
                            ? buffered.writeWhole(address, from, index, length)
                            : buffered.write(address, from, index, length),
                    address,
                    length);
        }

        @Override
        public void write(long address, ByteBuf from, int index, int length, MessageCursor message) {
            if (message.contiguous() == length || isWord(address, length)) {
                write(address, from, index, length);
            } else {
                check(buffered.hold(address, from, index, length), address, length);
            }
        }

        /** An aligned 64-bit word may be the target of an atomic. */
        private static boolean isWord(long address, int length) {
            return length == Long.BYTES && address % Long.BYTES == 0;
        }

        @Override
        public void require(long address, long length) {
            require(address, length, false);
        }

        @Override
        Reason gone(long address, int length) {
            return Reason.of(
                    UverbsCause.NOT_IN_PROGRAM,
                    "the program has %s the registered memory at or just before the %d bytes at 0x%x",
                    memory.hasEnded() ? "ended, and with it" : "unmapped",
                    length,
                    address);
        }
    }

    /** Rings and doorbell records. An adapter passes over a fault in them, so the listener hears of it too. */
    static final class Rings extends ProcessSpace {
        private final Consumer<Reason> onFault;

        Rings(ProcessMemory memory, BufferedProcessMemory buffered, Consumer<Reason> onFault) {
            super(memory, buffered);
            this.onFault = onFault;
        }

        /** An entry is handed over by the {@link #writeInt} that follows. */
        @Override
        public void write(long address, ByteBuf from, int index, int length) {
            check(buffered.hold(address, from, index, length), address, length);
        }

        @Override
        public void require(long address, long length) {
            require(address, length, true);
        }

        @Override
        Reason gone(long address, int length) {
            Reason reason = Reason.of(
                    UverbsCause.RING_UNMAPPED, "the program has unmapped the ring or doorbell record at 0x%x", address);
            onFault.accept(reason);
            return reason;
        }
    }
}
