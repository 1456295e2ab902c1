package io.verbsim.agent.uverbs;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.memory.MessageCursor;
import io.verbsim.agent.transport.Port;
import io.verbsim.runtime.local.ProcessMemory;
import io.verbsim.runtime.time.Scheduler;
import org.jspecify.annotations.Nullable;

/**
 * The reads from one program's memory. A system call costs more than a packet's bytes, so it fetches more than was asked
 * for, as a card does. No message gets bytes that are older than itself. Each read returns false if its memory has gone.
 */
final class ReadAhead {
    private static final int MAX_DATA = 64 << 10;
    private static final int PAGE = 4096;
    private static final int FIRST_WQES = 1024;

    /** A copy of some of the program's memory. */
    private static final class Window {
        final ByteBuf bytes;
        long start;
        int length;

        Window(int most) {
            bytes = Unpooled.directBuffer(0, most);
        }

        boolean has(long address, int wanted) {
            return address >= start && address - start <= length - wanted;
        }
    }

    private final ProcessMemory memory;
    private final StoreQueue stores;
    private final Scheduler scheduler;
    private final Runnable expiry = this::onExpiry;
    private final long[] twice = new long[4];

    /**
     * Part of a send ring, copied twice in a row. Owner bits come from the first copy and all else from the second, so a
     * WQE that has been handed over is whole.
     */
    private final Window ring = new Window(2 * PAGE);

    private final Window data = new Window(MAX_DATA);

    /** The message that {@link #data} was read for. */
    private @Nullable MessageCursor reader;

    private long readerGeneration;

    /** Whether {@link #data} also serves other sends. It does while they were all posted before it was read. */
    private boolean shared;

    private long sharedSerial;
    private boolean expiryDue;

    ReadAhead(ProcessMemory memory, StoreQueue stores, Scheduler scheduler) {
        this.memory = memory;
        this.stores = stores;
        this.scheduler = scheduler;
    }

    /** The program may have posted since the last read. */
    void forget() {
        ring.length = 0;
        shared = false;
    }

    /** See {@link AddressSpace#prefetch}. */
    void prefetch(long address, long length) {
        if (!ring.has(address, 1)) {
            // Most doorbells are for one WQE, so only a ring that has used up its copy gets a long one.
            int size =
                    (int) Math.min(length, ring.length > 0 && address == ring.start + ring.length ? PAGE : FIRST_WQES);
            forget();
            stores.flush();
            twice[0] = twice[2] = address;
            twice[1] = twice[3] = size;
            if (memory.read(twice, 2, ring.bytes.ensureWritable(2 * size), 0) == 2) {
                ring.start = address;
                ring.length = size;
                expireSoon();
            }
        }
    }

    boolean readWord(long address, ByteBuf into) {
        return read(address, into, 0, Integer.BYTES, 0);
    }

    boolean read(long address, ByteBuf into, int index, int length) {
        return read(address, into, index, length, ring.length);
    }

    boolean read(long address, ByteBuf into, int index, int length, MessageCursor message) {
        boolean fresh = (message.equals(reader) && message.generation() == readerGeneration)
                || (shared && message.isGather() && sharedSerial == stores.serial());
        if ((fresh && data.has(address, length)) || fetch(address, length, message)) {
            data.bytes.getBytes((int) (address - data.start), into, index, length);
            return true;
        }
        return memory.read(address, into, index, length);
    }

    void close() {
        ring.bytes.release();
        data.bytes.release();
    }

    private boolean read(long address, ByteBuf into, int index, int length, int copy) {
        if (ring.has(address, length)) {
            ring.bytes.getBytes(copy + (int) (address - ring.start), into, index, length);
            return true;
        }
        stores.flush();
        return memory.read(address, into, index, length);
    }

    /** A long message gets the bytes of one turn, after which another QP may come between. A short send gets its page. */
    private boolean fetch(long address, int length, MessageCursor message) {
        stores.flush();
        int size = (int) Math.min(message.contiguous(), Math.min(MAX_DATA, (long) length * Port.PACKETS_PER_TURN));
        int restOfPage = PAGE - (int) (address & (PAGE - 1));
        shared = message.isGather() && size < restOfPage;
        size = shared ? restOfPage : size;
        data.length = 0;
        if (size <= length || !memory.read(address, data.bytes.ensureWritable(size), 0, size)) {
            return false;
        }
        data.start = address;
        data.length = size;
        reader = message;
        readerGeneration = message.generation();
        sharedSerial = stores.serial();
        if (shared) {
            expireSoon();
        }
        return true;
    }

    private void expireSoon() {
        if (!expiryDue) {
            expiryDue = true;
            scheduler.execute(expiry);
        }
    }

    private void onExpiry() {
        expiryDue = false;
        forget();
    }
}
