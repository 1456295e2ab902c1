package io.verbsim.agent.uverbs;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.runtime.local.LocalMessage;
import io.verbsim.runtime.local.PageMove;
import io.verbsim.runtime.local.ProcessMemory;
import io.verbsim.runtime.time.Scheduler;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.Consumer;

/**
 * The agent's end of a context's {@code struct mailbox}, which both sides map. The library queues its notes there, doorbells among them, and
 * wakes the agent only if it has said that it sleeps. The program can write all of it, so no word of it is trusted.
 */
final class NoteQueue implements Scheduler.Polled {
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

    static final int GUARD = 64;

    private static final int AWAKE = 128;
    private static final int PUT = 192;
    private static final int TAKEN = 256;
    private static final int STORES = 320;
    private static final int SLEEPING = 324;
    private static final int MOVE = 328;
    private static final int ENTRIES = 384;
    private static final int CAPACITY = 64 << 10;

    /** The header of a {@link LocalMessage}, to whose length each note is padded. */
    private static final int HEADER = 8;

    private static final int BODY_LENGTH = 2;
    private static final int VALUE = 4;

    static final int LENGTH = ENTRIES + CAPACITY;

    private static final VarHandle INT = MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.nativeOrder());

    private final ByteBuffer shared;
    private final Scheduler scheduler;
    private final Consumer<LocalMessage> listener;
    private final ByteBuf body = Unpooled.buffer(0);
    private int taken;
    private int stores;
    private boolean polled;
    private boolean closed;

    /** The listener is lent each body for the call. */
    NoteQueue(ByteBuffer shared, Scheduler scheduler, Consumer<LocalMessage> listener) {
        this.shared = shared.order(ByteOrder.LITTLE_ENDIAN);
        this.scheduler = scheduler;
        this.listener = listener;
    }

    PageMove pageMove() {
        return new PageMove(shared.slice(MOVE, PageMove.LENGTH));
    }

    void ask(Wish wish) {
        INT.setVolatile(shared, wish.offset, 1);
    }

    /** Stores have landed in the program. A thread sets the flag and then reads the count, so one of the two sees the other. */
    void onStored() {
        INT.setVolatile(shared, STORES, ++stores);
        if ((int) INT.getVolatile(shared, SLEEPING) != 0) {
            INT.setVolatile(shared, SLEEPING, 0);
            ProcessMemory.wake(shared, STORES);
        }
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
        for (int end = taken + Math.min(waiting, CAPACITY); waiting > 0 && end - taken > 0; ) {
            int header = take();
            int length = Short.toUnsignedInt(shared.getShort(header + BODY_LENGTH));
            body.clear();
            while (body.writerIndex() < length) {
                body.writeLongLE(shared.getLong(take()));
            }
            listener.accept(new LocalMessage(
                    Short.toUnsignedInt(shared.getShort(header)),
                    shared.getInt(header + VALUE),
                    body.writerIndex(length)));
        }
        if (waiting > 0) {
            INT.setRelease(shared, TAKEN, taken);
        }
        return waiting > 0;
    }

    /** Returns where the next 8 bytes lie. */
    private int take() {
        int offset = ENTRIES + (taken & (CAPACITY - 1));
        taken += HEADER;
        return offset;
    }

    /** The library puts a note and then reads the flag, so one of the two sees the other. */
    @Override
    public void onSleep() {
        polled = false;
        if (!closed) {
            INT.setVolatile(shared, AWAKE, 0);
            poll();
        }
    }

    /** The library's next note goes to the socket, and so learns that the context has gone. */
    void close() {
        closed = true;
        INT.setVolatile(shared, AWAKE, 0);
    }
}
