package io.verbsim.cli.flows;

import java.util.List;
import java.util.OptionalInt;

/**
 * The flows of a run.
 *
 * @param ring 0 unless the flows are the steps of a ring of so many hosts. Each host then keeps one connection, and passes
 *     on what it has received.
 */
record Workload(List<Flow> flows, int ring) {
    /** How many flows, from the first on, start at their own time. */
    int timed() {
        return ring == 0 ? flows.size() : ring;
    }

    /** The flow that starts when this one has ended. */
    OptionalInt successor(int index) {
        int next = ring == 0 ? flows.size() : (index / ring + 1) * ring + (index + 1) % ring;
        return next < flows.size() ? OptionalInt.of(next) : OptionalInt.empty();
    }
}
