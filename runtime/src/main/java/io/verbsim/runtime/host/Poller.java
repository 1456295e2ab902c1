package io.verbsim.runtime.host;

import io.netty.channel.EventLoop;
import io.verbsim.runtime.time.Scheduler.Polled;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Keeps one event loop awake for its {@link Polled} sources. It is used only on that loop. */
final class Poller {
    private static final long STAY_AWAKE_NS = TimeUnit.MICROSECONDS.toNanos(200);

    /** A pass of the loop that is shorter than this has had nothing to do. */
    private static final long IDLE_PASS_NS = TimeUnit.MICROSECONDS.toNanos(3);

    private static final long SLOW_YIELD_NS = TimeUnit.MICROSECONDS.toNanos(500);
    private static final long LONGEST_RESPITE_NS = TimeUnit.SECONDS.toNanos(1);
    private static final int RESPITE_FACTOR = 20;

    private final EventLoop loop;
    private final Runnable pass = this::pass;
    private List<Polled> sources = new ArrayList<>();
    private long lastWorkNs;
    private long lastPassNs;
    private long crowdedUntilNs = System.nanoTime();

    Poller(EventLoop loop) {
        this.loop = loop;
    }

    EventLoop loop() {
        return loop;
    }

    void add(Polled source) {
        lastWorkNs = System.nanoTime();
        if (sources.isEmpty()) {
            passAgain();
        }
        sources.add(source);
    }

    private void pass() {
        boolean found = false;
        for (int index = 0; index < sources.size(); index++) {
            found |= sources.get(index).poll();
        }
        long nowNs = System.nanoTime();
        lastWorkNs = found ? nowNs : lastWorkNs;
        if (found || (nowNs - lastPassNs > IDLE_PASS_NS && nowNs - lastWorkNs < STAY_AWAKE_NS)) {
            passAgain();
        } else if (nowNs - lastWorkNs < STAY_AWAKE_NS && nowNs - crowdedUntilNs >= 0) {
            offerCore(nowNs);
            passAgain();
        } else {
            List<Polled> quiet = sources;
            sources = new ArrayList<>();
            quiet.forEach(Polled::onSleep);
        }
    }

    /**
     * The programs that it waits for may need this very core. But a yield to a thread that computes costs that thread's
     * whole time slice, and after one, sleeping is quicker for a while.
     */
    @SuppressWarnings("ThreadPriorityCheck")
    private void offerCore(long nowNs) {
        Thread.yield();
        long lostNs = System.nanoTime() - nowNs;
        if (lostNs > SLOW_YIELD_NS) {
            crowdedUntilNs = nowNs + Math.min(RESPITE_FACTOR * lostNs, LONGEST_RESPITE_NS);
        }
    }

    /** As a timer, since a loop runs its tasks until there are none, and only then looks at its sockets. */
    @SuppressWarnings("FutureReturnValueIgnored")
    private void passAgain() {
        loop.schedule(pass, 0, TimeUnit.NANOSECONDS);
        lastPassNs = System.nanoTime();
    }
}
