package io.verbsim.fabric.forwarding;

import io.verbsim.runtime.time.Agenda;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.runtime.time.Timer;
import io.verbsim.runtime.time.Timetable;

/**
 * What is due to happen on links that take time. Each event is told its own time, so that a live thread that is late
 * does not add its delay at every hop.
 */
final class LinkEvents implements Timetable {

    private final Scheduler scheduler;
    private final Timer timer;
    private final Agenda<Event> events = new Agenda<>();
    private boolean running;

    LinkEvents(Scheduler scheduler) {
        this.scheduler = scheduler;
        timer = Timer.precise(scheduler, this::catchUp);
    }

    @Override
    public void at(long dueNs, Event event) {
        events.add(event, dueNs);
        if (!running && events.first() == event) {
            timer.start(dueNs - scheduler.nowNs());
        }
    }

    @Override
    public void catchUp() {
        if (events.isEmpty()) {
            return;
        }
        long nowNs = scheduler.nowNs();
        running = true;
        try {
            while (!events.isEmpty() && events.first().dueNs() <= nowNs) {
                Event event = events.first();
                events.remove(event);
                event.happen(event.dueNs());
            }
        } finally {
            running = false;
            if (!events.isEmpty()) {
                timer.start(events.first().dueNs() - nowNs);
            }
        }
    }
}
