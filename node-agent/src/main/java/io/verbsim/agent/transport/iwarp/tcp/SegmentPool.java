package io.verbsim.agent.transport.iwarp.tcp;

import java.util.ArrayDeque;
import java.util.Deque;

/** The segments of all connections in one direction. They are reused, so that a steady stream allocates nothing. */
final class SegmentPool {
    private final int budget;
    private final Deque<Segment> spare = new ArrayDeque<>();
    private int taken;

    SegmentPool(int budget) {
        this.budget = budget;
    }

    /** Whether those who can do without another segment should. */
    boolean overBudget() {
        return taken >= budget;
    }

    /** The segment that {@link #take} will give out next, for a sender to fill before it commits to it. */
    Segment next() {
        if (spare.isEmpty()) {
            spare.push(new Segment());
        }
        return spare.element();
    }

    Segment take(int sequence, int length, int control) {
        Segment segment = next();
        spare.pop();
        taken++;
        segment.sequence = sequence;
        segment.length = length;
        segment.control = control;
        return segment;
    }

    void release(Segment segment) {
        taken--;
        if (spare.size() < budget) {
            spare.push(segment);
        }
    }
}
