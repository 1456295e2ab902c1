package io.verbsim.runtime.time;

import com.google.common.base.Preconditions;
import com.google.common.math.LongMath;
import org.jspecify.annotations.Nullable;

/**
 * Time that passes only when its driver lets it. Tasks run on the driver's thread in order of due time, and those due
 * together in the order submitted. An exception from a task reaches the driver.
 */
public final class VirtualClock implements Scheduler {
    private final Agenda<Task> pending = new Agenda<>();
    private final Scope root = new Scope();
    private volatile long nowNs;

    private boolean inTask;

    @Override
    public long nowNs() {
        return nowNs;
    }

    @Override
    public void execute(Runnable task) {
        root.execute(task);
    }

    @Override
    public Scheduled schedule(long delayNs, Runnable task) {
        return root.schedule(delayNs, task);
    }

    /** Runs the next task if it is due no later than the deadline, moving time to it. Returns whether one ran. */
    public boolean runNext(long deadlineNs) {
        Task task = take(deadlineNs);
        if (task == null) {
            return false;
        }
        try {
            task.action.run();
        } finally {
            inTask = false;
        }
        return true;
    }

    /** Runs all that falls due up to the deadline, and leaves the clock there unless it is already later. */
    public void advanceTo(long deadlineNs) {
        while (runNext(deadlineNs)) {}
        synchronized (this) {
            nowNs = Math.max(nowNs, deadlineNs);
        }
    }

    /** Whether nothing is pending, so that no amount of waiting would change anything. */
    public synchronized boolean idle() {
        return pending.isEmpty();
    }

    public Scope newScope() {
        return new Scope();
    }

    private synchronized @Nullable Task take(long deadlineNs) {
        Preconditions.checkState(!inTask, "a task may not wait for the virtual clock that is running it");
        while (!pending.isEmpty() && pending.first().dueNs() < pending.first().scope.pausedUntilNs) {
            pending.postpone(pending.first(), pending.first().scope.pausedUntilNs);
        }
        if (pending.isEmpty() || pending.first().dueNs() > deadlineNs) {
            return null;
        }
        Task task = pending.first();
        pending.remove(task);
        nowNs = task.dueNs();
        inTask = true;
        return task;
    }

    /** One process's share of the clock. Once it is closed, none of its tasks runs. */
    public final class Scope implements Scheduler, AutoCloseable {
        private boolean closed;

        private long pausedUntilNs;

        private Scope() {}

        /** As SIGSTOP would, keeps all its tasks waiting for a time. They then run in the order submitted. */
        public void pause(long durationNs) {
            synchronized (VirtualClock.this) {
                pausedUntilNs = Math.max(pausedUntilNs, nowNs + durationNs);
            }
        }

        @Override
        public long nowNs() {
            return nowNs;
        }

        @Override
        public void execute(Runnable task) {
            schedule(0, task);
        }

        @Override
        public Scheduled schedule(long delayNs, Runnable action) {
            synchronized (VirtualClock.this) {
                Task task = new Task(this, action);
                if (!closed) {
                    pending.add(task, LongMath.saturatedAdd(nowNs, Math.max(0, delayNs)));
                }
                return task;
            }
        }

        @Override
        public void close() {
            synchronized (VirtualClock.this) {
                closed = true;
                pending.removeIf(task -> task.scope == this);
            }
        }
    }

    private final class Task extends Agenda.Entry implements Scheduled {
        private final Scope scope;
        private final Runnable action;

        Task(Scope scope, Runnable action) {
            this.scope = scope;
            this.action = action;
        }

        @Override
        public void cancel() {
            synchronized (VirtualClock.this) {
                pending.remove(this);
            }
        }
    }
}
