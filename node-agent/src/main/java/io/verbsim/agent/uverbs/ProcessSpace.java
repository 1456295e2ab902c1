package io.verbsim.agent.uverbs;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.agent.memory.MessageCursor;
import io.verbsim.agent.memory.Pinnable;
import io.verbsim.agent.memory.Translation;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.local.PageMove;
import io.verbsim.runtime.local.ProcessMemory;
import java.nio.ByteBuffer;
import java.util.function.Consumer;

/** A program's own memory. A read faults in a range that the program has unmapped without the library's knowledge. */
abstract class ProcessSpace implements Pinnable, StoreQueue.Target {
    final ProcessMemory memory;
    final ReadAhead reads;
    final StoreQueue stores;
    private final ByteBuf word = Unpooled.wrappedBuffer(ByteBuffer.allocateDirect(Integer.BYTES));

    private final Runnable onLanded;

    private ProcessSpace(ProcessMemory memory, ReadAhead reads, StoreQueue stores, Runnable onLanded) {
        this.onLanded = onLanded;
        this.memory = memory;
        this.reads = reads;
        this.stores = stores;
    }

    @Override
    public final ProcessMemory memory() {
        return memory;
    }

    @Override
    public void read(long address, ByteBuf into, int index, int length) {
        check(reads.read(address, into, index, length), address, length);
    }

    @Override
    public final void onLanded() {
        onLanded.run();
    }

    @Override
    public final int readInt(long address) {
        check(reads.readWord(address, word), address, Integer.BYTES);
        return word.getInt(0);
    }

    @Override
    public final void writeInt(long address, int value) {
        stores.addEnd(this, address, word.setInt(0, value), 0, Integer.BYTES);
    }

    @Override
    public final void pin(long address) {}

    @Override
    public final void unpin(long address) {}

    /** Only the program can look at all of a range quickly, so this looks at its two ends. */
    @Override
    public final void require(long address, long length) {
        if (length != 0 && !(memory.read(address, word, 0, 1) && memory.read(address + length - 1, word, 0, 1))) {
            throw notInProgram(address, length, "mapped");
        }
    }

    static MemoryFault notInProgram(long address, long length, String kind) {
        return new MemoryFault(Reason.of(
                UverbsCause.NOT_IN_PROGRAM,
                "%s bytes at 0x%x are not %s memory of the program",
                Long.toUnsignedString(length),
                address,
                kind));
    }

    final void check(boolean reached, long address, int length) {
        if (!reached) {
            throw new MemoryFault(gone(address, length));
        }
    }

    abstract Reason gone(long address, int length);

    /** Registered memory. */
    static final class Data extends ProcessSpace {
        private static final int MAX_RUN_BYTES = 1 << 30;

        private final OldPages oldPages;
        private final Pins pins;
        private final PageMove move;
        private final Runnable onEnded;

        Data(
                ProcessMemory memory,
                ReadAhead reads,
                StoreQueue stores,
                Runnable onLanded,
                OldPages oldPages,
                PageMove move,
                Pins.Counter counter,
                Runnable onEnded) {
            super(memory, reads, stores, onLanded);
            this.onEnded = onEnded;
            this.oldPages = oldPages;
            this.move = move;
            pins = new Pins(oldPages, counter);
        }

        /** The program has checked the range. */
        @Override
        public Translation hold(long address, long length) {
            return pins.hold(address, length);
        }

        /** @param source where the pages' bytes are, or 0 */
        void onPagesGone(long start, long end, long source) {
            requireRun(start, end);
            long old = oldPages.add(start, (int) (end - start), memory, source);
            pins.redirect(start, end, old);
            oldPages.release(old);
        }

        /** The pages are shared, and the library has mapped them a second time, until {@code unmap} runs. */
        void onPagesKept(long start, long end, long second, Runnable unmap) {
            requireRun(start, end);
            requireRun(second, second + end - start);
            long old = oldPages.addShared(start, second, unmap);
            pins.redirect(start, end, old);
            oldPages.release(old);
        }

        void onPagesMoved(long start, long end, long target) {
            requireRun(start, end);
            requireRun(target, target + end - start);
            move.onAnnounced();
            pins.redirect(start, end, target);
        }

        private static void requireRun(long start, long end) {
            if (start < 0 || end <= start || end - start > MAX_RUN_BYTES) {
                throw Refused.invalid(UverbsCause.MALFORMED_COMMAND, "0x%x to 0x%x is no run of pages", start, end);
            }
        }

        @Override
        public void read(long held, ByteBuf into, int index, int length, MessageCursor message) {
            long address = oldPages.locate(held, length, "read from");
            if (OldPages.covers(address)) {
                oldPages.read(address, into, index, length);
            } else if (move.concerns(address)) {
                move.access(address, now -> read(now, into, index, length));
            } else {
                check(reads.read(address, into, index, length, message), address, length);
            }
        }

        @Override
        public void write(long held, ByteBuf from, int index, int length) {
            long address = oldPages.locate(held, length, "written to");
            if (OldPages.covers(address)) {
                oldPages.write(address, from, index, length);
            } else if (move.concerns(address)) {
                move.access(address, now -> {
                    stores.addEnd(this, now, from, index, length);
                    stores.flush();
                });
            } else {
                stores.addEnd(this, address, from, index, length);
            }
        }

        @Override
        public void onStoreLost(long address, int length) {
            if (memory.hasEnded()) {
                onEnded.run();
            } else {
                oldPages.onUnseenLoss(address, length);
            }
        }

        @Override
        public void write(long address, ByteBuf from, int index, int length, MessageCursor message) {
            if (message.contiguous() == length || OldPages.covers(address) || move.concerns(address)) {
                write(address, from, index, length);
            } else {
                stores.add(this, address, from, index, length);
            }
        }

        @Override
        Reason gone(long address, int length) {
            if (memory.hasEnded()) {
                onEnded.run();
            }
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

        Rings(ProcessMemory memory, ReadAhead reads, StoreQueue stores, Runnable onLanded, Consumer<Reason> onFault) {
            super(memory, reads, stores, onLanded);
            this.onFault = onFault;
        }

        @Override
        public void prefetch(long address, long length) {
            reads.prefetch(address, length);
        }

        @Override
        public void onStoreLost(long address, int length) {
            gone(address, length);
        }

        /** An entry is handed over by the {@link #writeInt} that follows. */
        @Override
        public void write(long address, ByteBuf from, int index, int length) {
            stores.add(this, address, from, index, length);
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
