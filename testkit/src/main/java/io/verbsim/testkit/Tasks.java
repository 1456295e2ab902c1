package io.verbsim.testkit;

import com.google.common.base.Throwables;
import io.verbsim.sdk.internal.TimeBase;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The tasks of one cluster, on either timeline. It sees to it that every exception of theirs reaches the test. */
final class Tasks implements AutoCloseable {
    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(10);

    private final Timeline timeline;
    private final TimeBase time;

    // Guarded by this, which is never held during a wait.
    private final Map<Task<?>, Thread> running = new LinkedHashMap<>();
    private final Set<Task<?>> unreported = new LinkedHashSet<>();
    private final Set<Thread> joiners = new LinkedHashSet<>();
    private int spawned;
    private boolean stopping;

    Tasks(Timeline timeline) {
        this.timeline = timeline;
        this.time = timeline.base();
    }

    synchronized <T> Task<T> spawn(@Nullable String name, Callable<T> body) {
        if (stopping) {
            throw new IllegalStateException("The cluster is closed.");
        }
        if (!running.containsValue(Thread.currentThread())) {
            // The test may come to wait for ever for a task that has failed.
            TimeBase.WATCHDOG.set(this::reportFirst);
        }
        Task<T> task = new Task<>(this, "task " + Objects.requireNonNullElse(name, ++spawned));
        running.put(task, timeline.start(task.toString(), () -> run(task, body)));
        return task;
    }

    private <T> void run(Task<T> task, Callable<T> body) {
        T value = null;
        Throwable failure = null;
        try {
            value = body.call();
        } catch (Exception | Error e) {
            failure = e;
        }
        synchronized (this) {
            running.remove(task);
            if (failure != null && !(stopping && isInterrupt(failure))) {
                unreported.add(task);
            }
            task.end(value, failure);
            joiners.forEach(time::unpark);
        }
    }

    private static boolean isInterrupt(Throwable failure) {
        return Throwables.getCausalChain(failure).stream().anyMatch(InterruptedException.class::isInstance);
    }

    void join(Task<?> task, long timeoutNs) {
        boolean isTest;
        synchronized (this) {
            isTest = !running.containsValue(Thread.currentThread());
        }
        if (!awaitEnd(() -> task.ended() || (isTest && !unreported.isEmpty()), timeoutNs, () -> "the end of " + task)) {
            throw new AssertionError(
                    "Waited " + Duration.ofNanos(timeoutNs).toMillis() + " ms in vain for the end of " + task + ".");
        }
        synchronized (this) {
            report(task.ended() ? task : unreported.stream().findFirst().orElse(task));
        }
    }

    private synchronized void reportFirst() {
        unreported.stream().findFirst().ifPresent(this::report);
    }

    private void report(Task<?> task) {
        unreported.remove(task);
        Throwable failure = task.failure();
        if (failure != null) {
            Throwables.throwIfUnchecked(failure);
            throw new CompletionException(task + " failed: " + failure, failure);
        }
    }

    private boolean awaitEnd(BooleanSupplier condition, long timeoutNs, Supplier<String> awaited) {
        synchronized (this) {
            joiners.add(Thread.currentThread());
        }
        try {
            return await(condition, timeoutNs, awaited);
        } finally {
            synchronized (this) {
                joiners.remove(Thread.currentThread());
            }
        }
    }

    void sleep(Duration duration) {
        Supplier<String> awaited = () -> "the end of a sleep";
        long timeoutNs = TimeBase.timeoutNs(duration);
        if (timeoutNs == 0) {
            time.park(0, awaited);
        }
        await(() -> false, timeoutNs, awaited);
    }

    void idle() {
        time.idle();
        checkInterrupt(() -> "the end of a task");
    }

    private boolean await(BooleanSupplier condition, long timeoutNs, Supplier<String> awaited) {
        long startNs = time.nowNs();
        while (true) {
            synchronized (this) {
                if (condition.getAsBoolean()) {
                    return true;
                }
            }
            checkInterrupt(awaited);
            long leftNs = time.leftNs(timeoutNs, startNs);
            if (leftNs <= 0) {
                return false;
            }
            time.park(leftNs, awaited);
        }
    }

    private static void checkInterrupt(Supplier<String> awaited) {
        if (Thread.currentThread().isInterrupted()) {
            CancellationException cancelled =
                    new CancellationException("Interrupted while waiting for " + awaited.get() + ".");
            cancelled.initCause(new InterruptedException());
            throw cancelled;
        }
    }

    /** Interrupts the tasks that still run, waits for them, and throws what any has thrown that no join did. */
    @Override
    public void close() {
        synchronized (this) {
            if (stopping) {
                return;
            }
            stopping = true;
            TimeBase.WATCHDOG.remove();
            running.values().forEach(timeline::interrupt);
        }
        // A test that has timed out is interrupted, and must clean up all the same.
        boolean interrupted = Thread.interrupted();
        try {
            awaitEnd(running::isEmpty, STOP_TIMEOUT.toNanos(), () -> "the tasks to stop");
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
        reportAll();
    }

    private synchronized void reportAll() {
        try {
            reportFirst();
        } catch (RuntimeException | Error first) {
            unreported.stream()
                    .map(Task::failure)
                    .filter(other -> other != first)
                    .forEach(first::addSuppressed);
            throw first;
        }
        if (!running.isEmpty()) {
            throw new AssertionError(
                    "These ignored an interrupt for " + STOP_TIMEOUT.toSeconds() + " s: " + running.keySet());
        }
    }
}
