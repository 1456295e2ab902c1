package io.verbsim.sdk;

import com.google.protobuf.ByteString;
import io.verbsim.sdk.internal.TimeBase;
import io.verbsim.v1.Command;
import io.verbsim.v1.CompareSwapBufferRequest;
import io.verbsim.v1.FreeBufferRequest;
import io.verbsim.v1.ReadBufferRequest;
import io.verbsim.v1.Reply;
import io.verbsim.v1.WatchBufferRequest;
import io.verbsim.v1.WriteBufferRequest;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Supplier;

/**
 * Memory in the node's agent, where the device can reach it. Every access is a call to the agent, in order with the
 * context's other calls. Longs are little-endian, as the device's atomics see them. A range outside the buffer is an
 * {@link IndexOutOfBoundsException}.
 */
public final class Buffer implements AutoCloseable {
    /** Buffers start at a multiple of this. */
    public static final int PAGE_SIZE = 4096;

    private static final int CHUNK = 1 << 20;
    private static final int CHUNKS_IN_FLIGHT = 3;
    private static final int MAX_ARRAY = Integer.MAX_VALUE - 8;
    private static final int MAX_WATCHED = 4096;

    /** A watch cannot be cancelled, so one that its caller has left should not linger in the agent. */
    private static final long MAX_WATCH_NS = TimeUnit.SECONDS.toNanos(10);

    final Handle handle;

    private final Session session;
    private final long address;
    private final long length;

    Buffer(Session session, long address, long length) {
        this.session = session;
        this.handle = new Handle(session, 0, "buffer 0x" + Long.toHexString(address));
        this.address = address;
        this.length = length;
    }

    /** Its address on the node. */
    public long address() {
        return address;
    }

    /** In bytes. */
    public long length() {
        return length;
    }

    /** Reads all of it. */
    public byte[] read() {
        return read(0, length);
    }

    /** Reads a range that fits an array. One of more than 1 MiB is read in pieces, between which it may change. */
    public byte[] read(long offset, long length) {
        long start = addressOf(offset, length);
        byte[] data = new byte[(int) Values.within("length of one read", length, 0, MAX_ARRAY)];
        if (length > CHUNK) {
            inChunks(
                    data.length,
                    (at, size) -> session.start(readCommand(start + at, size), reply -> reply),
                    (at, reply) -> reply.getReadBuffer().getData().copyTo(data, at));
        } else if (length > 0) {
            session.look(readCommand(start, data.length))
                    .getReadBuffer()
                    .getData()
                    .copyTo(data, 0);
        }
        return data;
    }

    private static Command.Builder readCommand(long address, int length) {
        return Command.newBuilder()
                .setReadBuffer(ReadBufferRequest.newBuilder().setAddr(address).setLength(length));
    }

    /** Writes the bytes. More than 1 MiB is written in pieces, in ascending order. */
    public void write(long offset, byte[] data) {
        long start = addressOf(offset, data.length);
        inChunks(
                data.length,
                (at, size) -> session.start(
                        Command.newBuilder()
                                .setWriteBuffer(WriteBufferRequest.newBuilder()
                                        .setAddr(start + at)
                                        .setData(ByteString.copyFrom(data, at, size))),
                        reply -> reply),
                (at, reply) -> {});
    }

    private void inChunks(
            int total, BiFunction<Integer, Integer, Call<Reply>> start, BiConsumer<Integer, Reply> finish) {
        Deque<Call<Reply>> inFlight = new ArrayDeque<>();
        long started = 0;
        for (long finished = 0; finished < total; finished += CHUNK) {
            for (; started < total && inFlight.size() < CHUNKS_IN_FLIGHT; started += CHUNK) {
                inFlight.add(start.apply((int) started, (int) Math.min(CHUNK, total - started)));
            }
            finish.accept((int) finished, session.finish(inFlight.remove()));
        }
    }

    /** Reads 8 bytes as a little-endian long. The offset need not be aligned. */
    public long readLong(long offset) {
        return toLong(read(offset, Long.BYTES));
    }

    /** Writes a little-endian long. The offset need not be aligned. */
    public void writeLong(long offset, long value) {
        write(offset, toBytes(value));
    }

    /**
     * Swaps the aligned long if it equals {@code compare}, atomically with respect to remote atomics.
     *
     * @return the value that was there
     */
    public long compareSwap(long offset, long compare, long swap) {
        CompareSwapBufferRequest.Builder request = CompareSwapBufferRequest.newBuilder()
                .setAddr(addressOf(offset, Long.BYTES))
                .setCompare(compare)
                .setSwap(swap);
        return session.look(Command.newBuilder().setCompareSwapBuffer(request))
                .getCompareSwapBuffer()
                .getOriginal();
    }

    /** As {@link #awaitChange(long, byte[], Duration)}, for a long. */
    public long awaitChange(long offset, long known, Duration timeout) {
        return toLong(awaitChange(offset, toBytes(known), timeout));
    }

    /**
     * Waits until the memory differs from {@code known}, of 1 to 4096 bytes, and returns it. This takes the place of
     * spinning on memory for an incoming write. It blocks no other call.
     *
     * @throws WaitTimeoutException if it stays the same
     */
    public byte[] awaitChange(long offset, byte[] known, Duration timeout) {
        Values.within("number of bytes to watch", known.length, 1, MAX_WATCHED);
        WatchBufferRequest.Builder watch = WatchBufferRequest.newBuilder().setKnown(ByteString.copyFrom(known));
        Supplier<String> awaited = () -> "a change at offset " + offset + " of " + this;
        long timeoutNs = TimeBase.timeoutNs(timeout);
        long startNs = session.time.nowNs();
        long leftNs = timeoutNs;
        do {
            long heldNs = Math.min(leftNs, MAX_WATCH_NS);
            watch.setAddr(addressOf(offset, known.length)).setTimeout(Values.duration(heldNs));
            Call<ByteString> call = session.start(
                    Command.newBuilder().setWatchBuffer(watch),
                    reply -> reply.getWatchBuffer().getData());
            ByteString seen = session.finishWait(call, heldNs, awaited);
            if (!seen.equals(watch.getKnown())) {
                return seen.toByteArray();
            }
            leftNs = session.time.leftNs(timeoutNs, startNs);
        } while (leftNs > 0);
        throw new WaitTimeoutException(WaitTimeoutException.sentence(awaited.get(), timeout));
    }

    /** Frees the buffer. Refused with EBUSY while a memory region covers any of it. */
    @Override
    public void close() {
        handle.close(Command.newBuilder()
                .setFreeBuffer(FreeBufferRequest.newBuilder().setAddr(address)));
    }

    @Override
    public String toString() {
        return handle.toString();
    }

    /** The agent sees only addresses, so it could not tell a stray range from one in the next buffer. */
    long addressOf(long offset, long size) {
        handle.use();
        if (offset < 0 || size < 0 || offset > length - size) {
            throw new IndexOutOfBoundsException(size + " bytes at offset " + offset + " do not lie within the " + length
                    + " bytes of " + this + ".");
        }
        return address + offset;
    }

    private static long toLong(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getLong();
    }

    private static byte[] toBytes(long value) {
        return ByteBuffer.allocate(Long.BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(value)
                .array();
    }
}
