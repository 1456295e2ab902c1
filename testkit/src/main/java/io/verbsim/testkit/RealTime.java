package io.verbsim.testkit;

import io.verbsim.sdk.internal.TimeBase;
import java.time.Instant;

/** The wall clock, and threads that run side by side. */
final class RealTime implements Timeline {
    @Override
    public TimeBase base() {
        return TimeBase.REAL;
    }

    @Override
    public Instant now() {
        return Instant.now();
    }

    @Override
    public Thread start(String name, Runnable body) {
        Thread thread = Timeline.daemon(name, body);
        thread.start();
        return thread;
    }

    @Override
    public void interrupt(Thread thread) {
        thread.interrupt();
    }
}
