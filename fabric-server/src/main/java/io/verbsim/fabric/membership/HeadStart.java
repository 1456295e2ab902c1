package io.verbsim.fabric.membership;

import io.verbsim.internal.Hello;
import io.verbsim.runtime.time.Scheduler;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * Lets the agents of an earlier fabric take back their names and addresses before new agents get any. It runs from the
 * first Hello, since a fabric may be out of reach for a while after it has started.
 */
public final class HeadStart {
    /** Three times the longest that an agent waits between two attempts to join. */
    public static final Duration USUAL = Duration.ofMillis(1500);

    private final Scheduler scheduler;
    private final Duration length;
    private final List<Runnable> waiting = new ArrayList<>();
    private boolean begun;
    private boolean over;

    public HeadStart(Scheduler scheduler, Duration length) {
        this.scheduler = scheduler;
        this.length = length;
        over = length.isZero();
    }

    void inTurn(Hello hello, Runnable admit) {
        if (!begun && !over) {
            begun = true;
            scheduler.schedule(length.toNanos(), this::end);
        }
        if (over || hello.hasPrevious()) {
            admit.run();
        } else {
            waiting.add(admit);
        }
    }

    private void end() {
        over = true;
        waiting.forEach(Runnable::run);
        waiting.clear();
    }
}
