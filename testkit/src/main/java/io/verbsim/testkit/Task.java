package io.verbsim.testkit;

import io.verbsim.sdk.internal.TimeBase;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A client or server that a test has {@linkplain TestCluster#spawn(String, java.util.concurrent.Callable) spawned}.
 *
 * @param <T> what it returns
 */
public final class Task<T> {
    /** The body of a task that returns nothing. */
    @FunctionalInterface
    public interface Action {
        void run() throws Exception;
    }

    private final Tasks tasks;
    private final String name;
    private volatile boolean done;
    private @Nullable T value;
    private @Nullable Throwable failure;

    Task(Tasks tasks, String name) {
        this.tasks = tasks;
        this.name = name;
    }

    /**
     * Waits for the task's end, and returns or throws what it did; a checked exception comes as the cause of a {@link
     * java.util.concurrent.CompletionException}. If another task fails while the test waits here, that exception is
     * thrown instead, since this one may be waiting for it in vain.
     *
     * @return null for an {@link Action}
     */
    public T join() {
        return join(TimeBase.FOREVER);
    }

    /**
     * As {@link #join()}.
     *
     * @throws AssertionError if the task is still running when the time is up
     */
    public T join(Duration timeout) {
        return join(TimeBase.timeoutNs(timeout));
    }

    // A task's value is null only where its own type allows that.
    @SuppressWarnings("NullAway")
    private T join(long timeoutNs) {
        tasks.join(this, timeoutNs);
        return value;
    }

    /** Whether it has returned or thrown. In virtual time a false answer lets time advance, as an empty poll does. */
    public boolean isDone() {
        if (!done) {
            tasks.idle();
        }
        return done;
    }

    @Override
    public String toString() {
        return name;
    }

    boolean ended() {
        return done;
    }

    @Nullable
    Throwable failure() {
        return failure;
    }

    void end(@Nullable T value, @Nullable Throwable failure) {
        this.value = value;
        this.failure = failure;
        done = true;
    }
}
