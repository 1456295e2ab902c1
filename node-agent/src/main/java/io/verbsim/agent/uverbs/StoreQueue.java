package io.verbsim.agent.uverbs;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.runtime.local.ProcessMemory;
import io.verbsim.runtime.time.Scheduler;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * The stores of a node into its programs, which wait here as posted writes wait on a bus. A system call costs more than a
 * packet's bytes, so many share one. They land in order: before the node reads from a program, sends a frame or tells a
 * program anything, and at the latest in the thread's next task.
 *
 * <p>One copy into another process may show its last byte early, or store it twice. Programs and drivers wait on that very
 * byte, so it is a piece of its own, after the rest.
 */
final class StoreQueue {
    private static final int MAX_BYTES = 128 << 10;
    private static final int PAGE = 4096;

    /** Memory that stores go to. */
    interface Target {
        ProcessMemory memory();

        /** Stores have landed in the same {@link #memory}. It must not store anything. */
        void onLanded();

        /** It must not store anything. */
        void onStoreLost(long address, int length);
    }

    private final Scheduler scheduler;
    private final Runnable flushTask = this::onFlushDue;
    private final ByteBuf bytes =
            Unpooled.wrappedBuffer(ByteBuffer.allocateDirect(MAX_BYTES)).clear();
    private final long[] pieces = new long[2 * ProcessMemory.MAX_PIECES];
    private final Target[] targets = new Target[ProcessMemory.MAX_PIECES];
    private int count;
    private long serial;

    /** Whether more bytes may join the last piece. */
    private boolean open;

    private boolean flushDue;

    StoreQueue(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    /** Changes with every store. */
    long serial() {
        return serial;
    }

    /** Queues bytes on which nobody waits. */
    void add(Target target, long address, ByteBuf from, int index, int length) {
        for (int done = 0; done < length; done += MAX_BYTES) {
            queue(target, address + done, from, index + done, Math.min(length - done, MAX_BYTES), true);
        }
    }

    /** Queues the bytes that end a message or an entry. An aligned 64-bit word may be an atomic's, and stays whole. */
    void addEnd(Target target, long address, ByteBuf from, int index, int length) {
        int last = length == Long.BYTES && address % Long.BYTES == 0 ? length : Math.min(length, 1);
        add(target, address, from, index, length - last);
        if (last > 0) {
            queue(target, address + length - last, from, index + length - last, last, false);
        }
    }

    void flush() {
        if (count > 0) {
            land();
        }
    }

    private void queue(Target target, long address, ByteBuf from, int index, int length, boolean joins) {
        if (count > 0
                && (count == targets.length
                        || bytes.maxWritableBytes() < length
                        || !targets[0].memory().equals(target.memory()))) {
            land();
        }
        int last = count - 1;
        if (joins && open && targets[last].equals(target) && pieces[2 * last] + pieces[2 * last + 1] == address) {
            pieces[2 * last + 1] += length;
        } else {
            pieces[2 * count] = address;
            pieces[2 * count + 1] = length;
            targets[count++] = target;
        }
        bytes.writeBytes(from, index, length);
        open = joins;
        serial++;
        if (!flushDue) {
            flushDue = true;
            scheduler.execute(flushTask);
        }
    }

    /** What is for a page that has gone is lost, and all else still lands. */
    private void land() {
        Target first = targets[0];
        for (int index = 0; count > 0; ) {
            int done = targets[0].memory().write(pieces, count, bytes, index);
            if (done == count) {
                break;
            }
            for (int piece = 0; piece < done; piece++) {
                index += (int) pieces[2 * piece + 1];
            }
            landByPages(targets[done], pieces[2 * done], index, (int) pieces[2 * done + 1]);
            index += (int) pieces[2 * done + 1];
            count -= done + 1;
            System.arraycopy(pieces, 2 * (done + 1), pieces, 0, 2 * count);
            System.arraycopy(targets, done + 1, targets, 0, count);
        }
        count = 0;
        open = false;
        bytes.clear();
        first.onLanded();
    }

    private void landByPages(Target target, long address, int index, int length) {
        for (int done = 0; done < length; ) {
            int step = Math.min(length - done, PAGE - (int) ((address + done) & (PAGE - 1)));
            if (target.memory().write(new long[] {address + done, step}, 1, bytes, index + done) == 0) {
                target.onStoreLost(address + done, step);
            }
            done += step;
        }
    }

    /** Lets all land, and keeps no program from being collected. */
    void release() {
        flush();

        Arrays.fill(targets, null);
    }

    private void onFlushDue() {
        flushDue = false;
        flush();
    }
}
