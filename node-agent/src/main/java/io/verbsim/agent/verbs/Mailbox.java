package io.verbsim.agent.verbs;

import io.verbsim.agent.memory.HeapShare;
import io.verbsim.runtime.incident.IncidentSink;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.v1.IncidentKind;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The events of one kind that a context has not taken yet. When it or the heap is full, the oldest is given up. */
public final class Mailbox<T> {
    private static final int CAPACITY = 1 << 16;
    private static final int MAX_TAKEN = 1024;

    private final Deque<T> events = new ArrayDeque<>(0);
    private final HeapShare heap;
    private final IncidentSink incidents;
    private final Runnable onAdded;

    public Mailbox(HeapShare heap, IncidentSink incidents, Runnable onAdded) {
        this.heap = heap;
        this.incidents = incidents;
        this.onAdded = onAdded;
    }

    /** The first event is part of the context's own cost. */
    public void add(T event) {
        if (events.size() == CAPACITY || (!events.isEmpty() && !heap.borrow(HeapCost.NOTICE))) {
            incidents.record(Reason.of(
                            VerbsCause.EVENTS_OVERFLOWED,
                            "a context has %d events that it has not taken, so the oldest was given up",
                            events.size())
                    .toIncident(IncidentKind.INCIDENT_KIND_ASYNC_ERROR));
            events.remove();
        }
        events.add(event);
        onAdded.run();
    }

    public boolean isEmpty() {
        return events.isEmpty();
    }

    /** Takes the oldest events, as many as suit one message. */
    public List<T> take() {
        long before = heapBytes();
        List<T> taken = Stream.generate(events::remove)
                .limit(Math.min(events.size(), MAX_TAKEN))
                .toList();
        heap.give(before - heapBytes());
        return taken;
    }

    /** Withdraws the events of an object that is being destroyed. */
    public void removeIf(Predicate<T> about) {
        long before = heapBytes();
        events.removeIf(about);
        heap.give(before - heapBytes());
    }

    private long heapBytes() {
        return Math.max(0L, events.size() - 1) * HeapCost.NOTICE;
    }
}
