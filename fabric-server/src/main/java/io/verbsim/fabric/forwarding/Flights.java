package io.verbsim.fabric.forwarding;

import io.verbsim.runtime.time.Scheduler;
import io.verbsim.runtime.time.Timer;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.Consumer;

/** The frames that are waiting for, or crossing, a link that takes time. */
final class Flights {
    static final long MAX_BYTES = 256 << 20;

    /** About what the objects around a frame's bytes weigh. */
    private static final int CHARGE = 192;

    /** A frame on a link, which had then gone down {@code outages} times. */
    record Flight(Direction direction, Transit frame, int outages, long dueNs, long number) {}

    private final Scheduler scheduler;
    private final Consumer<Flight> onArrival;
    private final Timer timer;
    private final Queue<Flight> flights =
            new PriorityQueue<>(Comparator.comparingLong(Flight::dueNs).thenComparingLong(Flight::number));
    private long launched;
    private long bytes;
    private boolean landing;

    Flights(Scheduler scheduler, Consumer<Flight> onArrival) {
        this.scheduler = scheduler;
        this.onArrival = onArrival;
        timer = Timer.precise(scheduler, this::landDue);
    }

    boolean isEmpty() {
        return flights.isEmpty();
    }

    boolean isFull() {
        return bytes >= MAX_BYTES;
    }

    void launch(Direction direction, Transit frame, long dueNs) {
        Flight flight = new Flight(direction, frame.kept(), direction.link().outages(), dueNs, launched++);
        flights.add(flight);
        bytes += frame.length() + CHARGE;
        if (!landing && flights.element().number == flight.number) {
            timer.start(dueNs - scheduler.nowNs());
        }
    }

    void landDue() {
        long nowNs = scheduler.nowNs();
        landing = true;
        try {
            while (!flights.isEmpty() && flights.element().dueNs <= nowNs) {
                Flight flight = flights.remove();
                bytes -= flight.frame.length() + CHARGE;
                flight.frame.timeNs = flight.dueNs;
                onArrival.accept(flight);
            }
        } finally {
            landing = false;
            if (!flights.isEmpty()) {
                timer.start(flights.element().dueNs - nowNs);
            }
        }
    }
}
