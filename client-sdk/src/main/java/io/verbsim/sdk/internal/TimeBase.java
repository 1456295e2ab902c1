package io.verbsim.sdk.internal;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The clock behind every wait and deadline of the SDK. */
public interface TimeBase {
    /** A timeout that never runs out. */
    long FOREVER = Long.MAX_VALUE;

    /** Run for each second that a thread waits without a timeout in real time. It ends the wait by throwing. */
    ThreadLocal<@Nullable Runnable> WATCHDOG = new ThreadLocal<>();

    /** Real time, less the time for which the calling thread was stopped. */
    TimeBase REAL = new TimeBase() {
        @Override
        public long nowNs() {
            return AwakeClock.OF_THREAD.get().nowNs();
        }

        @Override
        public void park(long timeoutNs, Supplier<String> awaited) {
            if (timeoutNs != FOREVER) {
                AwakeClock.OF_THREAD.get().park(timeoutNs);
                return;
            }
            Runnable watchdog = WATCHDOG.get();
            if (watchdog == null) {
                LockSupport.parkNanos(timeoutNs);
                return;
            }
            long periodNs = TimeUnit.SECONDS.toNanos(1);
            long startNs = System.nanoTime();
            LockSupport.parkNanos(periodNs);
            if (System.nanoTime() - startNs >= periodNs) {
                watchdog.run();
            }
        }

        @Override
        public void unpark(Thread thread) {
            LockSupport.unpark(thread);
        }

        @Override
        @SuppressWarnings("ThreadPriorityCheck")
        public void idle() {
            // A busy poll must not starve the servers that share its cores.
            Thread.yield();
        }

        @Override
        public void onActivity() {}

        @Override
        public long spinNs() {
            return TimeUnit.MICROSECONDS.toNanos(500);
        }
    };

    /** Only differences have a meaning, and only those that one thread reads while it waits by {@link #park}. */
    long nowNs();

    /** As {@link LockSupport#parkNanos}: returns on an unpark, an interrupt, the timeout, or for no reason. */
    void park(long timeoutNs, Supplier<String> awaited);

    void unpark(Thread thread);

    /** The caller looked for news and found none, so others should get their turn. */
    void idle();

    /** Work was posted or delivered, so idle callers may have news soon. */
    void onActivity();

    /** How long a wait may call {@link #idle} before it parks. */
    long spinNs();

    /** What remains of a timeout that began at the given time. */
    default long leftNs(long timeoutNs, long startNs) {
        return timeoutNs == FOREVER ? FOREVER : timeoutNs - (nowNs() - startNs);
    }

    /** Returns whether the future was done before the time ran out or the thread was interrupted. */
    default boolean await(CompletableFuture<?> future, long timeoutNs, Supplier<String> awaited) {
        Thread waiter = Thread.currentThread();
        CompletableFuture<?> unused = future.whenComplete((result, failure) -> unpark(waiter));
        long startNs = nowNs();
        for (long leftNs = timeoutNs;
                !future.isDone() && !waiter.isInterrupted() && leftNs > 0;
                leftNs = leftNs(timeoutNs, startNs)) {
            park(leftNs, awaited);
        }
        return future.isDone();
    }

    /** Nanoseconds from zero to {@link #FOREVER}. */
    static long timeoutNs(Duration timeout) {
        return Math.max(0, TimeUnit.NANOSECONDS.convert(timeout));
    }
}
