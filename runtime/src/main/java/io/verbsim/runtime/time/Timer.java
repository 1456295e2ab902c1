package io.verbsim.runtime.time;

import org.jspecify.annotations.Nullable;

/** A deadline that can be pushed back for every packet at the cost of one store. */
public final class Timer implements AutoCloseable {
    private static final long NEVER = Long.MAX_VALUE;

    private static final long LONGEST_POLL_NS = 100_000;

    private final Scheduler scheduler;
    private final long pollBelowNs;
    private final Runnable onExpiry;
    private final Runnable onWakeUp = this::onWakeUp;
    private Scheduler.@Nullable Scheduled wakeUp;
    private long wakeUpNs = NEVER;
    private long deadlineNs = NEVER;

    public Timer(Scheduler scheduler, Runnable onExpiry) {
        this(scheduler, onExpiry, 0);
    }

    private Timer(Scheduler scheduler, Runnable onExpiry, long pollBelowNs) {
        this.pollBelowNs = pollBelowNs;
        this.scheduler = scheduler;
        this.onExpiry = onExpiry;
    }

    /** A timer that polls through a wait of microseconds, which a live scheduler would round up to a millisecond. */
    public static Timer precise(Scheduler scheduler, Runnable onExpiry) {
        return new Timer(scheduler, onExpiry, Math.min(scheduler.resolutionNs(), LONGEST_POLL_NS));
    }

    /** Sets the deadline, replacing any earlier one. */
    public void start(long delayNs) {
        deadlineNs = scheduler.nowNs() + delayNs;
        if (deadlineNs < wakeUpNs) {
            cancelWakeUp();
            wakeUpNs = deadlineNs;
            wakeUp = scheduler.schedule(delayNs < pollBelowNs ? 0 : delayNs, onWakeUp);
        }
    }

    /** Clears the deadline. The pending wake-up stays, since the timer is likely to be started again. */
    public void stop() {
        deadlineNs = NEVER;
    }

    public boolean running() {
        return deadlineNs != NEVER;
    }

    /** Stops the timer and takes it off the scheduler. It may still be started again. */
    @Override
    public void close() {
        stop();
        cancelWakeUp();
    }

    private void cancelWakeUp() {
        if (wakeUp != null) {
            wakeUp.cancel();
            wakeUp = null;
            wakeUpNs = NEVER;
        }
    }

    private void onWakeUp() {
        wakeUp = null;
        wakeUpNs = NEVER;
        if (!running()) {
            return;
        }
        long leftNs = deadlineNs - scheduler.nowNs();
        if (leftNs > 0) {
            start(leftNs);
        } else {
            stop();
            onExpiry.run();
        }
    }
}
