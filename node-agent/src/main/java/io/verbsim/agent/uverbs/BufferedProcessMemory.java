package io.verbsim.agent.uverbs;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.memory.MessageCursor;
import io.verbsim.agent.transport.Port;
import io.verbsim.runtime.local.ProcessMemory;
import io.verbsim.runtime.time.Scheduler;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Read-ahead and write combining for a program's memory. A system call costs more than a packet's bytes, so the packets
 * of a long message share one. Each access returns false if its memory has gone.
 *
 * <p>One store into another process may show its last byte early, or store it twice. Programs and drivers wait on that
 * very byte, so it goes by itself, after the rest.
 */
final class BufferedProcessMemory {
    private static final int BUFFER_SIZE = 64 << 10;

    /** A QP can fail before its next packet learns of a failed store, so the record of those is bounded. */
    private static final int MAX_FAILED_STORES = 1024;

    private final ProcessMemory memory;
    private final Scheduler scheduler;
    private final Runnable flushTask = this::onFlushDue;
    private final ByteBuf ahead = Unpooled.directBuffer(0, BUFFER_SIZE);
    private final ByteBuf held = Unpooled.directBuffer(0, BUFFER_SIZE);

    /** For each flush that failed, the address after its bytes. The message's next write there reports the fault. */
    private final Set<Long> failedStores = new HashSet<>();

    /** The message that {@link #ahead} was read for, and the address of its first unread byte. */
    private @Nullable MessageCursor reader;

    private long readerGeneration;
    private long nextRead;

    /** The address just past {@link #held}. */
    private long nextWrite;

    private boolean flushDue;

    BufferedProcessMemory(ProcessMemory memory, Scheduler scheduler) {
        this.memory = memory;
        this.scheduler = scheduler;
    }

    /** What was read ahead serves only the message that it was read for, so none gets bytes older than itself. */
    boolean read(long address, ByteBuf into, int index, int length, MessageCursor message) {
        boolean sameMessage = message.equals(reader) && message.generation() == readerGeneration;
        if (!sameMessage || address != nextRead || !ahead.isReadable(length)) {
            ahead.clear();
            // Past the end of its turn, another QP may come between.
            int burst =
                    (int) Math.min(message.contiguous(), Math.min(BUFFER_SIZE, (long) length * Port.PACKETS_PER_TURN));
            if (burst <= length || !memory.read(address, ahead.ensureWritable(burst), 0, burst)) {
                return memory.read(address, into, index, length);
            }
            ahead.writerIndex(burst);
            reader = message;
            readerGeneration = message.generation();
        }
        ahead.readBytes(into, index, length);
        nextRead = address + length;
        return true;
    }

    /** Holds the bytes until a {@link #write} or a {@link #flush}, and at most until the thread's next task. */
    boolean hold(long address, ByteBuf from, int index, int length) {
        if (!makeRoom(address, length)) {
            return false;
        }
        if (length > BUFFER_SIZE) {
            return storeInOrder(address, from, index, length);
        }
        held.writeBytes(from, index, length);
        nextWrite = address + length;
        if (!flushDue) {
            flushDue = true;
            scheduler.execute(flushTask);
        }
        return true;
    }

    /** Stores all that is held, and then these bytes. */
    boolean write(long address, ByteBuf from, int index, int length) {
        if (!makeRoom(address, length)) {
            return false;
        }
        int before = held.writerIndex();
        if (before == 0) {
            return storeInOrder(address, from, index, length);
        }
        return storeInOrder(
                address - before, held.writeBytes(from, index, length).clear(), 0, before + length);
    }

    /** Stores a word in one call, so that it is not seen half done. */
    boolean writeWhole(long address, ByteBuf from, int index, int length) {
        flush();
        return !failedBefore(address) && memory.write(address, from, index, length);
    }

    void flush() {
        int count = held.writerIndex();
        if (count > 0 && !memory.write(nextWrite - count, held.clear(), 0, count)) {
            if (failedStores.size() == MAX_FAILED_STORES) {
                failedStores.clear();
            }
            failedStores.add(nextWrite);
        }
    }

    /** Stores nothing more. */
    void close() {
        ahead.release();
        held.clear().release();
    }

    /** Flushes unless these bytes can join those held. Returns false if their message has already lost some. */
    private boolean makeRoom(long address, int length) {
        if (address != nextWrite || held.maxWritableBytes() < length) {
            flush();
        }
        return !failedBefore(address);
    }

    private boolean failedBefore(long address) {
        return !failedStores.isEmpty() && failedStores.remove(address);
    }

    private void onFlushDue() {
        flushDue = false;
        flush();
    }

    private boolean storeInOrder(long address, ByteBuf from, int index, int length) {
        int body = Math.max(0, length - 1);
        return (body == 0 || memory.write(address, from, index, body))
                && memory.write(address + body, from, index + body, length - body);
    }
}
