package io.verbsim.runtime.time;

import com.google.common.math.LongMath;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Virtual time for a simulation that has one thread and no hosts, and so needs no lock and no scope. Nearly all its events are
 * microseconds away. Those go on a wheel with a slot for each nanosecond, where adding and taking cost the same however many there are.
 */
public final class SoloClock implements Scheduler, Timetable {
    private static final int SLOTS = 1 << 13;

    private final Agenda<Event> distant = new Agenda<>();

    /** The first and the last event of each slot, side by side. */
    private final @Nullable Event[] wheel = new Event[2 * SLOTS];

    /** A bit for each slot that has an event. */
    private final long[] occupied = new long[SLOTS / Long.SIZE];

    private int onWheel;
    private long nowNs;

    /** Keeps the compiler from dropping the read of {@link #fetchNext}. */
    @SuppressWarnings("unused")
    private long fetched;

    private final class Task extends Event implements Scheduled {
        private @Nullable Runnable action;

        Task(Runnable action) {
            this.action = action;
        }

        @Override
        public void happen(long nowNs) {
            if (action != null) {
                action.run();
            }
        }

        @Override
        public void cancel() {
            action = null;
            distant.remove(this);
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
        Task task = new Task(action);
        at(LongMath.saturatedAdd(nowNs, delayNs), task);
        return task;
    }

    /** What is overdue is due now. */
    @Override
    public void at(long dueNs, Event event) {
        if (dueNs - nowNs >= SLOTS) {
            distant.add(event, dueNs);
            return;
        }
        int slot = (int) Math.max(dueNs, nowNs) & (SLOTS - 1);
        Event last = wheel[2 * slot + 1];
        if (last == null) {
            wheel[2 * slot] = event;
            occupied[slot / Long.SIZE] |= 1L << slot;
        } else {
            last.next = event;
        }
        wheel[2 * slot + 1] = event;
        onWheel++;
    }

    /** Moves time to the next event and runs it. Returns false if there is none. */
    public boolean runNext() {
        long nearNs = onWheel == 0 ? Long.MAX_VALUE : firstOnWheelNs();
        Event event;
        // Of two that are due together, the distant one was added first.
        if (!distant.isEmpty() && distant.first().dueNs() <= nearNs) {
            event = distant.first();
            distant.remove(event);
            nowNs = event.dueNs();
        } else if (onWheel != 0) {
            event = take((int) nearNs & (SLOTS - 1));
            nowNs = nearNs;
            fetchNext();
        } else {
            return false;
        }
        event.happen(nowNs);
        return true;
    }

    /** Brings the next event into the cache while this one runs. */
    private void fetchNext() {
        if (onWheel != 0) {
            fetched = Objects.requireNonNull(wheel[2 * ((int) firstOnWheelNs() & (SLOTS - 1))])
                    .dueNs();
        }
    }

    private long firstOnWheelNs() {
        for (long ns = nowNs; ; ns = (ns | (Long.SIZE - 1)) + 1) {
            long later = occupied[((int) ns & (SLOTS - 1)) / Long.SIZE] >>> ns;
            if (later != 0) {
                return ns + Long.numberOfTrailingZeros(later);
            }
        }
    }

    private Event take(int slot) {
        Event first = Objects.requireNonNull(wheel[2 * slot]);
        wheel[2 * slot] = first.next;
        if (first.next == null) {
            wheel[2 * slot + 1] = null;
            occupied[slot / Long.SIZE] &= ~(1L << slot);
        }
        first.next = null;
        onWheel--;
        return first;
    }
}
