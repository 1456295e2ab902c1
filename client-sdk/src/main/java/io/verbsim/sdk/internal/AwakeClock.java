package io.verbsim.sdk.internal;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;

/**
 * One thread's clock, which stands still while a debugger or Ctrl-Z has the thread stopped. No signal tells of that, so
 * the thread parks only briefly, and a stretch that took far longer than it should have is left out.
 */
final class AwakeClock {
    private static final long LONGEST_PARK_NS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long MOST_LATE_NS = TimeUnit.MILLISECONDS.toNanos(100);

    static final ThreadLocal<AwakeClock> OF_THREAD =
            ThreadLocal.withInitial(() -> new AwakeClock(System::nanoTime, LockSupport::parkNanos));

    private final LongSupplier realNs;
    private final LongConsumer parking;
    private long lastReadNs;
    private long awakeNs;

    AwakeClock(LongSupplier realNs, LongConsumer parking) {
        this.realNs = realNs;
        this.parking = parking;
        lastReadNs = realNs.getAsLong();
    }

    long nowNs() {
        advance(0);
        return awakeNs;
    }

    /** May return early. */
    void park(long timeoutNs) {
        long parkNs = Math.min(timeoutNs, LONGEST_PARK_NS);
        advance(0);
        parking.accept(parkNs);
        advance(Math.max(0, parkNs));
    }

    private void advance(long expectedNs) {
        long readNs = realNs.getAsLong();
        if (readNs - lastReadNs <= expectedNs + MOST_LATE_NS) {
            awakeNs += readNs - lastReadNs;
        }
        lastReadNs = readNs;
    }
}
