package io.verbsim.runtime.host;

import com.google.common.base.Preconditions;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.Future;
import io.verbsim.runtime.time.Scheduler;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Real time on one Netty event loop. */
final class LoopScheduler implements Scheduler, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(LoopScheduler.class);

    private static final Executor BLOCKING =
            Executors.newCachedThreadPool(new DefaultThreadFactory("verbsim-blocking", true));

    /** One for the process, so that the times of its hosts can be put in order. */
    private static final long EPOCH_OFFSET_NS = epochOffsetNs();

    private final Neighbours neighbours;
    private final EventLoop loop;
    private final Poller poller;
    private volatile boolean dropping;
    private boolean closed;

    LoopScheduler(String name, Neighbours neighbours) {
        this.neighbours = neighbours;
        poller = neighbours.join(name);
        loop = poller.loop();
    }

    EventLoop loop() {
        return loop;
    }

    @Override
    public long nowNs() {
        return EPOCH_OFFSET_NS + System.nanoTime();
    }

    /** The first reading of the wall clock loads classes, which would come between the two readings that are compared. */
    private static long epochOffsetNs() {
        Instant unused = Instant.now();
        long monotonicNs = System.nanoTime();
        Instant wall = Instant.now();
        return Duration.between(Instant.EPOCH, wall).toNanos() - monotonicNs;
    }

    /** A selector sleeps for whole milliseconds. */
    @Override
    public long resolutionNs() {
        return TimeUnit.MILLISECONDS.toNanos(1);
    }

    @Override
    public void execute(Runnable task) {
        executeEvenIfDropping(() -> runUnlessDropping(task));
    }

    @Override
    public <T> void offload(Supplier<T> work, Consumer<T> then) {
        BLOCKING.execute(() -> {
            T result = work.get();
            execute(() -> then.accept(result));
        });
    }

    void executeEvenIfDropping(Runnable task) {
        try {
            loop.execute(task);
        } catch (RejectedExecutionException stopped) {
            LOG.trace("A task came after the host had closed", stopped);
        }
    }

    @Override
    public Scheduled schedule(long delayNs, Runnable task) {
        if (dropping) {
            return () -> {};
        }
        Future<?> future = loop.schedule(() -> runUnlessDropping(task), delayNs, TimeUnit.NANOSECONDS);
        return () -> future.cancel(false);
    }

    @Override
    public void stayAwakeFor(Polled source) {
        poller.add(new Polled() {
            private boolean found;

            @Override
            public boolean poll() {
                found = false;
                runUnlessDropping(() -> found = source.poll());
                return found;
            }

            @Override
            public void onSleep() {
                runUnlessDropping(source::onSleep);
            }
        });
    }

    <T> T call(Supplier<T> task) {
        if (loop.inEventLoop()) {
            return task.get();
        }
        synchronized (this) {
            return closed
                    ? task.get()
                    : loop.submit(task::get).syncUninterruptibly().getNow();
        }
    }

    void requireOtherThread() {
        Preconditions.checkState(!loop.inEventLoop(), "this call waits for the host's thread, so cannot be made on it");
    }

    /** No task runs from now on, while the sockets still work. */
    void dropTasks() {
        dropping = true;
    }

    boolean dropping() {
        return dropping;
    }

    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            neighbours.leave();
        }
    }

    private void runUnlessDropping(Runnable task) {
        try {
            if (!dropping) {
                task.run();
            }
        } catch (OutOfMemoryError full) {
            Thread thread = Thread.currentThread();
            thread.getUncaughtExceptionHandler().uncaughtException(thread, full);
        } catch (RuntimeException | Error e) {
            // Netty would keep a timer's exception in a future that nobody reads.
            LOG.error("A task failed", e);
        }
    }
}
