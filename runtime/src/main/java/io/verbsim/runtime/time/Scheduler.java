package io.verbsim.runtime.time;

import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** One thread's clock and task queue. Tasks run one at a time, and never inside the call that submits them. */
public interface Scheduler extends Executor {
    /** Nanoseconds since the epoch, never decreasing. Virtual time starts at zero. */
    long nowNs();

    /** Runs the task after the delay. Called on the scheduler's own thread; {@link #execute} may be called on any. */
    Scheduled schedule(long delayNs, Runnable task);

    /**
     * Does work that may block, such as a DNS lookup, and hands its result to a later task. A live scheduler does it on
     * another thread, so the work must touch nothing that tasks change, and must not throw.
     */
    default <T> void offload(Supplier<T> work, Consumer<T> then) {
        execute(() -> then.accept(work.get()));
    }

    /** How much later than asked a task may run on an idle thread. */
    default long resolutionNs() {
        return 0;
    }

    /**
     * Has the thread poll the source between its other work, and stay awake for it, until it has found nothing for a
     * while. That spares the source a wake-up for each thing that it has to say.
     */
    default void stayAwakeFor(Polled source) {
        source.onSleep();
    }

    /** Something that is cheaper to poll than to be woken by. */
    interface Polled {
        /** Does the work that is waiting, and returns whether there was any. */
        boolean poll();

        /** It is no longer polled, and must wake the thread by itself. */
        void onSleep();
    }

    /** A task that has yet to run. */
    interface Scheduled {
        void cancel();
    }
}
