package io.verbsim.cli.traffic;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Holds all clients together to a rate. Unlike Guava's limiter, its waits end when it is stopped. */
final class Pace {
    private final long intervalNs;
    private final CountDownLatch stopped = new CountDownLatch(1);
    private long nextNs = System.nanoTime();

    Pace(int requestsPerSecond) {
        intervalNs = TimeUnit.SECONDS.toNanos(1) / requestsPerSecond;
    }

    /** Waits until that many requests may go, and returns false once it has been stopped. */
    boolean admit(int requests) {
        return pause(Duration.ofNanos(reserve(requests)));
    }

    /** Returns false once it has been stopped. */
    boolean pause(Duration time) {
        return !Uninterruptibles.awaitUninterruptibly(stopped, time);
    }

    void stop() {
        stopped.countDown();
    }

    private synchronized long reserve(int requests) {
        long nowNs = System.nanoTime();
        long waitNs = Math.max(0, nextNs - nowNs);
        nextNs = nowNs + waitNs + requests * intervalNs;
        return waitNs;
    }
}
