package io.verbsim.agent.uverbs;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.runtime.time.Scheduler;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The agent's end of a context's {@code struct mailbox}, which both sides map. The library queues doorbells there, and
 * wakes the agent only if it has said that it sleeps. The program can write all of it, so no word of it is trusted.
 */
final class DoorbellQueue implements Scheduler.Polled {
    /** What the agent can ask of the library. */
    enum Wish {
        /** A note for each post of receives. */
        RECEIVES(0),
        /** The checker's notes. */
        TRACE(4),
        /** AT_VERB. */
        PAUSES(8);

        private final int offset;

        Wish(int offset) {
            this.offset = offset;
        }
    }

    /** Hears the bytes that the driver has stored at an offset of its doorbell page. */
    interface Listener {
        void onDoorbell(int offset, ByteBuf word);
    }

    static final int GUARD = 64;

    private static final int AWAKE = 128;
    private static final int PUT = 192;
    private static final int TAKEN = 256;
    private static final int ENTRIES = 320;
    private static final int CAPACITY = 1024;
    private static final int ENTRY_LENGTH = 16;
    private static final int WORD_LENGTH = 4;
    private static final int WORD = 8;

    static final int LENGTH = ENTRIES + CAPACITY * ENTRY_LENGTH;

    private static final VarHandle INT = MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.nativeOrder());

    private final ByteBuffer shared;
    private final Scheduler scheduler;
    private final Listener listener;
    private final ByteBuf word = Unpooled.buffer(Long.BYTES);
    private int taken;
    private boolean polled;
    private boolean closed;

    DoorbellQueue(ByteBuffer shared, Scheduler scheduler, Listener listener) {
        this.shared = shared.order(ByteOrder.LITTLE_ENDIAN);
        this.scheduler = scheduler;
        this.listener = listener;
    }

    void ask(Wish wish) {
        INT.setVolatile(shared, wish.offset, 1);
    }

    void onWoken() {
        if (!polled) {
            polled = true;
            scheduler.stayAwakeFor(this);
        }
    }

    @Override
    public boolean poll() {
        int waiting = closed ? 0 : (int) INT.getVolatile(shared, PUT) - taken;
        for (int left = Math.min(waiting, CAPACITY); left > 0; left--) {
            int entry = ENTRIES + (taken++ & (CAPACITY - 1)) * ENTRY_LENGTH;
            word.clear()
                    .setLongLE(0, shared.getLong(entry + WORD))
                    .writerIndex(Math.min(shared.get(entry + WORD_LENGTH) & 0xff, Long.BYTES));
            listener.onDoorbell(shared.getInt(entry), word);
        }
        if (waiting > 0) {
            INT.setRelease(shared, TAKEN, taken);
        }
        return waiting > 0;
    }

    /** The library puts a doorbell and then reads the flag, so one of the two sees the other. */
    @Override
    public void onSleep() {
        polled = false;
        if (!closed) {
            INT.setVolatile(shared, AWAKE, 0);
            poll();
        }
    }

    /** The library's next doorbell goes to the socket, and so learns that the context has gone. */
    void close() {
        closed = true;
        INT.setVolatile(shared, AWAKE, 0);
    }
}
