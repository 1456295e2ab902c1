package io.verbsim.fabric.forwarding;

import io.verbsim.runtime.time.Scheduler;
import io.verbsim.runtime.time.Timer;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.LongConsumer;

/**
 * What is due to happen on links that take time. Each event is told its own time, so that a live thread that is late
 * does not add its delay at every hop.
 */
final class LinkEvents {
    private record Event(long dueNs, long number, LongConsumer action) {}

    private final Scheduler scheduler;
    private final Timer timer;
    private final Queue<Event> events =
            new PriorityQueue<>(Comparator.comparingLong(Event::dueNs).thenComparingLong(Event::number));
    private long added;
    private boolean running;

    LinkEvents(Scheduler scheduler) {
        this.scheduler = scheduler;
        timer = Timer.precise(scheduler, this::catchUp);
    }

    /** Events that are due together happen in the order in which they were added. */
    void at(long dueNs, LongConsumer action) {
        Event event = new Event(dueNs, added++, action);
        events.add(event);
        if (!running && events.element().number == event.number) {
            timer.start(dueNs - scheduler.nowNs());
        }
    }

    void catchUp() {
        if (events.isEmpty()) {
            return;
        }
        long nowNs = scheduler.nowNs();
        running = true;
        try {
            while (!events.isEmpty() && events.element().dueNs <= nowNs) {
                Event event = events.remove();
                event.action.accept(event.dueNs);
            }
        } finally {
            running = false;
            if (!events.isEmpty()) {
                timer.start(events.element().dueNs - nowNs);
            }
        }
    }
}
