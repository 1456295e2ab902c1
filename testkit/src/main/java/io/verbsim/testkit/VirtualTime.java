package io.verbsim.testkit;

import com.google.common.base.Throwables;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.runtime.time.VirtualClock;
import io.verbsim.sdk.internal.TimeBase;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Runs the test and its tasks one at a time on a virtual clock. The thread that has the turn keeps it until it waits.
 * It then drives the clock until someone can go on, and hands the turn to one of those, chosen by the seed. All state
 * belongs to the holder of the turn.
 */
final class VirtualTime implements Timeline, TimeBase {
    private static final long FIRST_IDLE_NS = 100;
    private static final long LONGEST_IDLE_NS = TimeUnit.MILLISECONDS.toNanos(1);

    /** A long transfer takes many steps and a long timer much time, but only endless retries take both. */
    private static final long STUCK_NS = TimeUnit.MINUTES.toNanos(1);

    private static final int STUCK_STEPS = 100_000;

    private final VirtualClock clock;
    private final RandomGenerator order;
    private final Actor test = new Actor("the test");
    private final AtomicReference<@Nullable Thread> waitingTestThread = new AtomicReference<>();
    private final Map<Thread, Actor> tasks = new ConcurrentHashMap<>();
    private final Set<Actor> living = new LinkedHashSet<>(List.of(test));
    private final List<Actor> runnable = new ArrayList<>();
    private final Set<Actor> idlers = new LinkedHashSet<>();
    private volatile @Nullable Thread runningTask;
    private @Nullable Throwable trouble;
    private int timedWaits;
    private long activity;

    VirtualTime(VirtualClock clock, long seed) {
        this.clock = clock;
        this.order = new SplittableRandom(seed);
    }

    @Override
    public TimeBase base() {
        return this;
    }

    @Override
    public long nowNs() {
        return clock.nowNs();
    }

    @Override
    public Instant now() {
        return Instant.ofEpochSecond(0, nowNs());
    }

    @Override
    public Thread start(String name, Runnable body) {
        Actor task = new Actor(name);
        Thread thread = Timeline.daemon(name, () -> {
            awaitTurn(task);
            try {
                body.run();
            } finally {
                tasks.remove(Thread.currentThread());
                living.remove(task);
                next().turn.release();
            }
        });
        thread.start();
        tasks.put(thread, task);
        living.add(task);
        runnable.add(task);
        return thread;
    }

    @Override
    public void interrupt(Thread thread) {
        Actor task = tasks.get(thread);
        if (task != null) {
            task.interrupted = true;
            wake(task);
        }
    }

    @Override
    public void park(long timeoutNs, Supplier<String> awaited) {
        Actor me = current();
        if (me != test) {
            yieldTurn(me, timeoutNs, awaited);
            return;
        }
        if (!waitingTestThread.compareAndSet(null, Thread.currentThread())) {
            throw new IllegalStateException(
                    "In virtual time only one thread that the cluster did not spawn may use it at a time, but "
                            + Thread.currentThread().getName() + " is a second. Start it with spawn.");
        }
        try {
            yieldTurn(me, timeoutNs, awaited);
        } finally {
            waitingTestThread.set(null);
        }
        Throwable thrown = trouble;
        if (thrown != null) {
            trouble = null;
            Throwables.throwIfUnchecked(thrown);
            throw new AssertionError(thrown);
        }
    }

    @Override
    public void unpark(Thread thread) {
        wake(tasks.getOrDefault(thread, test));
    }

    /** Each look that finds nothing lets an eighth more time pass than the last, which bounds how late it sees news. */
    @Override
    public void idle() {
        Actor me = current();
        me.idleNs = me.activitySeen == activity ? Math.min(LONGEST_IDLE_NS, me.idleNs + me.idleNs / 8) : FIRST_IDLE_NS;
        me.activitySeen = activity;
        idlers.add(me);
        try {
            park(me.idleNs, () -> "its next poll");
        } finally {
            idlers.remove(me);
        }
    }

    @Override
    public void onActivity() {
        activity++;
        idlers.forEach(this::wake);
    }

    @Override
    public long spinNs() {
        return 0;
    }

    private Actor current() {
        return tasks.getOrDefault(Thread.currentThread(), test);
    }

    private void wake(Actor actor) {
        if (actor.awaited != null) {
            actor.awaited = null;
            runnable.add(actor);
        }
    }

    private void yieldTurn(Actor me, long timeoutNs, Supplier<String> awaited) {
        me.awaited = awaited;
        Scheduler.Scheduled timer = null;
        if (timeoutNs != FOREVER) {
            timer = clock.schedule(timeoutNs, () -> wake(me));
            timedWaits++;
        }
        Actor next = next();
        if (next != me) {
            next.turn.release();
            awaitTurn(me);
        }
        if (timer != null) {
            timer.cancel();
            timedWaits--;
        }
    }

    /** Whatever goes wrong while the clock runs is the test's to hear of, whoever happened to drive it. */
    private Actor next() {
        if (test.interrupted) {
            wake(test);
        }
        try {
            advanceUntilSomeoneCanRun();
            while (clock.runNext(clock.nowNs())) {}
        } catch (RuntimeException | Error e) {
            trouble = Objects.requireNonNullElse(trouble, e);
            wake(test);
        }
        Collections.swap(runnable, order.nextInt(runnable.size()), runnable.size() - 1);
        return runnable.remove(runnable.size() - 1);
    }

    private void advanceUntilSomeoneCanRun() {
        long startNs = nowNs();
        for (long steps = 0; runnable.isEmpty(); steps++) {
            if (test.interrupted || (current() == test && Thread.currentThread().isInterrupted())) {
                wake(test);
            } else if (timedWaits == 0 && steps > STUCK_STEPS && nowNs() - startNs > STUCK_NS) {
                throw deadlock(
                        "The cluster has kept busy for a minute without ending any wait, as under endless RNR retries");
            } else if (!clock.runNext(Long.MAX_VALUE)) {
                throw deadlock("Nothing is left to happen");
            }
        }
    }

    private AssertionError deadlock(String why) {
        return new AssertionError(living.stream()
                .map(actor -> "\n  " + actor.name + " waits for "
                        + Objects.requireNonNull(actor.awaited).get())
                .collect(Collectors.joining(
                        "",
                        "Deadlock at " + Duration.ofNanos(nowNs()).toMillis() + " ms of virtual time. " + why + ":",
                        "")));
    }

    private void awaitTurn(Actor me) {
        if (me == test) {
            awaitTurnOfTest();
        } else {
            me.turn.acquireUninterruptibly();
        }
        runningTask = me == test ? null : Thread.currentThread();
        if (me.interrupted) {
            me.interrupted = false;
            Thread.currentThread().interrupt();
        }
    }

    /** A test framework's timeout must get the turn back even from a task that blocks outside the simulation. */
    private void awaitTurnOfTest() {
        while (true) {
            try {
                if (test.turn.tryAcquire(1, TimeUnit.SECONDS)) {
                    return;
                }
                Thread holder = runningTask;
                if (test.interrupted && holder != null) {
                    holder.interrupt();
                }
            } catch (InterruptedException e) {
                test.interrupted = true;
            }
        }
    }

    private static final class Actor {
        final String name;
        final Semaphore turn = new Semaphore(0);
        volatile boolean interrupted;
        /** Null unless it is waiting. */
        @Nullable
        Supplier<String> awaited;

        long idleNs;
        long activitySeen = -1;

        Actor(String name) {
            this.name = name;
        }
    }
}
