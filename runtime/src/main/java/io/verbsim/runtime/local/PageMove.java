package io.verbsim.runtime.local;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongConsumer;

/**
 * The agent's end of a {@code struct move}. The library leads regions to their new address before it calls mremap. Until that
 * call the pages are at the old one, and during it the agent waits.
 */
public final class PageMove {
    public static final int LENGTH = 32;

    private static final int STATE = 0;
    private static final int FROM = 8;
    private static final int TO = 16;
    private static final int BYTES = 24;

    private static final int NOT_MOVING = 0;
    private static final int AT_OLD_ADDRESS = 1;
    private static final int IN_USE_THERE = 2;

    /** About a second, so that a program that is stopped inside mremap does not stop its node. */
    private static final int MAX_NAPS = 10_000;

    private static final long NAP_NS = TimeUnit.MICROSECONDS.toNanos(50);
    private static final VarHandle INT = MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.nativeOrder());

    private final ByteBuffer shared;
    private boolean announced;

    public PageMove(ByteBuffer shared) {
        this.shared = shared.order(ByteOrder.nativeOrder());
    }

    public void onAnnounced() {
        announced = true;
    }

    /** Whether an access to this address must go through {@link #access}. */
    public boolean concerns(long address) {
        announced = announced && (int) INT.getVolatile(shared, STATE) != NOT_MOVING;
        return announced && Long.compareUnsigned(address - shared.getLong(TO), shared.getLong(BYTES)) < 0;
    }

    /** Gives the access the address at which the bytes are, and keeps them there until it returns. */
    public void access(long address, LongConsumer access) {
        for (int naps = 0; concerns(address); naps++) {
            if (INT.compareAndSet(shared, STATE, AT_OLD_ADDRESS, IN_USE_THERE)) {
                try {
                    // The next move may have been announced since the look at this one.
                    access.accept(concerns(address) ? address - shared.getLong(TO) + shared.getLong(FROM) : address);
                } finally {
                    INT.setVolatile(shared, STATE, AT_OLD_ADDRESS);
                }
                return;
            }
            announced = naps < MAX_NAPS;
            LockSupport.parkNanos(NAP_NS);
        }
        access.accept(address);
    }
}
