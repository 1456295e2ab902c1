package io.verbsim.runtime.link;

import com.google.common.base.Preconditions;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.runtime.time.Scheduler;
import org.jspecify.annotations.Nullable;

/**
 * One end of a cable whose frames are built in place in batches, each frame after its 32-bit big-endian length. A
 * marker has the top bit of its length set.
 */
abstract class BatchingLink implements Link {
    static final int PREFIX_LENGTH = Integer.BYTES;
    static final int BATCH_LENGTH = 64 << 10;
    private static final int MARKER = 1 << 31;
    private static final int HIGH_WATER_BYTES = 512 << 10;
    private static final int LOW_WATER_BYTES = HIGH_WATER_BYTES / 2;

    private final Scheduler scheduler;
    private final Runnable flushTask = this::onFlushDue;
    private @Nullable FrameReceiver receiver;
    private @Nullable ByteBuf batch;
    private @Nullable ByteBuf discarded;
    private int batchLength;
    private int begunLength;
    private long queuedBytes;
    private boolean flushDue;
    private boolean writable = true;
    private boolean closed;

    BatchingLink(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    /** An empty buffer of {@link #BATCH_LENGTH} bytes. */
    abstract ByteBuf newBatch();

    /** Takes a batch, which may be empty, and calls {@link #onSent} in a later task. */
    abstract void send(ByteBuf batch);

    /** The task that committed frames is over. */
    abstract void flush();

    /** Lets the other end know, after what has been sent. */
    abstract void disconnect();

    @Override
    public final boolean writable() {
        return writable;
    }

    @Override
    public final long queuedBytes() {
        return queuedBytes;
    }

    @Override
    public final ByteBuf begin(int maxLength) {
        Preconditions.checkArgument(
                maxLength > 0 && maxLength <= MAX_FRAME_LENGTH, "a link cannot carry a frame of %s bytes", maxLength);
        begunLength = maxLength;
        if (closed) {
            if (discarded == null) {
                discarded = Unpooled.buffer(MAX_FRAME_LENGTH);
            }
            return discarded;
        }
        if (batchLength + PREFIX_LENGTH + maxLength > BATCH_LENGTH) {
            sendBatch();
        }
        if (batch == null) {
            batch = newBatch();
        }
        return batch.writerIndex(batchLength + PREFIX_LENGTH);
    }

    @Override
    public final void commit(int length) {
        commit(length, 0);
    }

    @Override
    public final void send(Marker marker, ByteBuf frame, int offset, int length) {
        ByteBuf out = begin(length + Marker.LENGTH);
        marker.write(out.setBytes(out.writerIndex(), frame, offset, length), out.writerIndex() + length);
        commit(length + Marker.LENGTH, MARKER);
    }

    /** The number of bytes that follow this prefix. */
    static int length(int prefix) {
        return prefix & ~MARKER;
    }

    static boolean isMarker(int prefix) {
        return (prefix & MARKER) != 0;
    }

    private void commit(int length, int kind) {
        Preconditions.checkArgument(
                length > 0 && length <= begunLength, "%s bytes committed where %s were begun", length, begunLength);
        begunLength = 0;
        if (batch == null) {
            return;
        }
        batch.setInt(batchLength, kind | length);
        batchLength += PREFIX_LENGTH + length;
        queuedBytes += PREFIX_LENGTH + length;
        if (queuedBytes >= HIGH_WATER_BYTES) {
            writable = false;
        }
        flushSoon();
    }

    /** Sends what was committed as far as it can go at once. The receiver hears nothing more. */
    @Override
    public final void close() {
        if (!closed) {
            closed = true;
            receiver = null;
            sendBatch();
            disconnect();
        }
    }

    final void attach(FrameReceiver receiver) {
        if (!closed) {
            this.receiver = receiver;
        }
    }

    final void detach() {
        receiver = null;
    }

    final boolean closed() {
        return closed;
    }

    final void flushSoon() {
        if (!flushDue) {
            flushDue = true;
            scheduler.execute(flushTask);
        }
    }

    final void sendBatch() {
        if (batch != null) {
            ByteBuf full = batch.writerIndex(batchLength);
            batch = null;
            batchLength = 0;
            send(full);
        }
    }

    final void onSent(int length) {
        queuedBytes -= length;
        if (!writable && queuedBytes <= LOW_WATER_BYTES) {
            writable = true;
            if (receiver != null) {
                receiver.onWritable();
            }
        }
    }

    /** Delivers the frame or marker whose prefix is at this index. */
    final void deliver(ByteBuf buffer, int index) {
        if (receiver == null) {
            return;
        }
        int prefix = buffer.getInt(index);
        int offset = index + PREFIX_LENGTH;
        if (isMarker(prefix)) {
            int frameLength = length(prefix) - Marker.LENGTH;
            receiver.onMarker(Marker.read(buffer, offset + frameLength), buffer, offset, frameLength);
        } else {
            receiver.onFrame(buffer, offset, prefix);
        }
    }

    /** Delivers a batch as the other end has built it. */
    final void deliverAll(ByteBuf whole) {
        int end = whole.writerIndex();
        for (int at = 0; at < end; at += PREFIX_LENGTH + length(whole.getInt(at))) {
            deliver(whole, at);
        }
        if (end > 0) {
            endDelivery();
        }
    }

    final void endDelivery() {
        if (receiver != null) {
            receiver.onBatchEnd();
        }
    }

    final void onOtherEndGone() {
        FrameReceiver last = receiver;
        close();
        if (last != null) {
            last.onClosed();
        }
    }

    private void onFlushDue() {
        flushDue = false;
        if (!closed) {
            flush();
        }
    }
}
