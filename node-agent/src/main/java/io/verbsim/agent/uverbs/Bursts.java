package io.verbsim.agent.uverbs;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.transport.Port;
import io.verbsim.runtime.local.ProcessMemory;
import io.verbsim.runtime.time.Scheduler;
import java.util.HashSet;
import java.util.Set;

/**
 * Moves the packets of a long message in few calls, since a call into another process costs more than a packet's bytes.
 * Each access returns false if its memory has gone.
 *
 * <p>One store into another process may show its last byte early, or store it twice. Programs and drivers wait on that
 * very byte, so it goes by itself, after the rest.
 */
final class Bursts {
    private static final int MAX_BURST = 64 << 10;

    /** Nobody may come for a loss, since its QP can fail first. */
    private static final int MAX_LOSSES = 1024;

    private final ProcessMemory memory;
    private final Scheduler scheduler;
    private final Runnable flushTask = this::onFlushDue;
    private final ByteBuf ahead = Unpooled.directBuffer(0, MAX_BURST);
    private final ByteBuf held = Unpooled.directBuffer(0, MAX_BURST);

    /** Where the messages go on whose held bytes could not be stored. */
    private final Set<Long> losses = new HashSet<>();

    /** The address of the first unread byte in {@link #ahead}, and that just past {@link #held}. */
    private long nextRead;

    private long nextWrite;
    private boolean flushDue;

    Bursts(ProcessMemory memory, Scheduler scheduler) {
        this.memory = memory;
        this.scheduler = scheduler;
    }

    /** The first part of any message replaces what was read ahead, so no message gets bytes older than itself. */
    boolean read(long address, ByteBuf into, int index, int length, boolean first, long following) {
        if (first || address != nextRead || !ahead.isReadable(length)) {
            ahead.clear();
            // Past the end of its turn, another QP may come between.
            int burst = (int) Math.min(length + following, Math.min(MAX_BURST, (long) length * Port.PACKETS_PER_TURN));
            if (burst <= length || !memory.read(address, ahead.ensureWritable(burst), 0, burst)) {
                return memory.read(address, into, index, length);
            }
            ahead.writerIndex(burst);
        }
        ahead.readBytes(into, index, length);
        nextRead = address + length;
        return true;
    }

    /** Bytes that more will follow are held, at most until the thread's next task. The last part stores them all. */
    boolean write(long address, ByteBuf from, int index, int length, boolean last) {
        if (address != nextWrite || held.maxWritableBytes() < length) {
            flush();
        }
        if (!losses.isEmpty() && losses.remove(address)) {
            return false;
        }
        if (length > MAX_BURST || (last && !held.isReadable())) {
            return storeInOrder(address, from, index, length);
        }
        held.writeBytes(from, index, length);
        nextWrite = address + length;
        if (last) {
            int count = held.writerIndex();
            return storeInOrder(nextWrite - count, held.clear(), 0, count);
        }
        if (!flushDue) {
            flushDue = true;
            scheduler.execute(flushTask);
        }
        return true;
    }

    /** Stores a word in one call, so that it is not seen half done. */
    boolean writeWhole(long address, ByteBuf from, int index, int length) {
        flush();
        return (losses.isEmpty() || !losses.remove(address)) && memory.write(address, from, index, length);
    }

    void flush() {
        int count = held.writerIndex();
        if (count > 0 && !memory.write(nextWrite - count, held.clear(), 0, count)) {
            if (losses.size() == MAX_LOSSES) {
                losses.clear();
            }
            losses.add(nextWrite);
        }
    }

    /** Stores nothing more. */
    void close() {
        ahead.release();
        held.clear().release();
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
