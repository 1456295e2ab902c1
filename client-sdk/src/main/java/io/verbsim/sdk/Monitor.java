package io.verbsim.sdk;

import io.verbsim.sdk.internal.TimeBase;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** A lock whose waits follow a {@link TimeBase}. Conditions are read under the lock, which no one holds while parked. */
final class Monitor {
    private final TimeBase time;
    private final Spinner spinner;
    private final List<Waiter> waiters = new ArrayList<>();

    Monitor(TimeBase time) {
        this.time = time;
        this.spinner = new Spinner(time);
    }

    /** Returns whether the condition held before the time ran out. */
    boolean await(BooleanSupplier condition, long timeoutNs, Supplier<String> awaited) {
        Waiter waiter = new Waiter(Thread.currentThread(), condition);
        synchronized (this) {
            if (condition.getAsBoolean()) {
                return true;
            }
            waiters.add(waiter);
        }
        try {
            long startNs = time.nowNs();
            spinner.spin(() -> waiter.woken, timeoutNs);
            for (long leftNs = timeoutNs; leftNs > 0; leftNs = time.leftNs(timeoutNs, startNs)) {
                checkInterrupt(awaited);
                if (!waiter.woken) {
                    time.park(time.leftNs(timeoutNs, startNs), awaited);
                }
                checkInterrupt(awaited);
                synchronized (this) {
                    if (condition.getAsBoolean()) {
                        return true;
                    }
                    waiter.woken = false;
                }
            }
            return false;
        } finally {
            synchronized (this) {
                waiters.remove(waiter);
            }
        }
    }

    /** Wakes only the waiters whose conditions hold. Called without the lock, which they will need at once. */
    void wake() {
        List<Thread> ready = new ArrayList<>(1);
        synchronized (this) {
            for (Waiter waiter : waiters) {
                if (waiter.condition.getAsBoolean()) {
                    waiter.woken = true;
                    ready.add(waiter.thread);
                }
            }
        }
        ready.forEach(time::unpark);
    }

    static void checkInterrupt(Supplier<String> awaited) {
        if (Thread.currentThread().isInterrupted()) {
            throw new VerbsimException(
                    "Interrupted while waiting for " + awaited.get() + ".", new InterruptedException());
        }
    }

    private static final class Waiter {
        final Thread thread;
        final BooleanSupplier condition;
        volatile boolean woken;

        Waiter(Thread thread, BooleanSupplier condition) {
            this.thread = thread;
            this.condition = condition;
        }
    }
}
