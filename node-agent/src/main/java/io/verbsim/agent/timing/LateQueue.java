package io.verbsim.agent.timing;

import io.verbsim.runtime.time.Timer;
import java.util.ArrayDeque;
import java.util.Deque;

/** Passes the completions or the events of a CQ on in their order, and holds back a chosen one with all behind it. */
public final class LateQueue {
    private final Timing timing;
    private final Timing.Occasions occasions;

    private final Deque<Runnable> held = new ArrayDeque<>(0);
    private final Timer timer;

    public LateQueue(Timing timing, Behaviour behaviour) {
        this.timing = timing;

        occasions = timing.occasions(behaviour);
        timer = new Timer(timing.scheduler, this::release);
    }

    public void add(Runnable item) {
        long delayNs = occasions.nextNs();
        if (delayNs > 0 && held.isEmpty()) {
            timer.start(delayNs);
            timing.holding.add(this);
        }
        if (timer.running()) {
            held.add(item);
        } else {
            item.run();
        }
    }

    void release() {
        timer.close();
        timing.holding.remove(this);
        for (Runnable item; (item = held.poll()) != null; ) {
            item.run();
        }
    }
}
