package io.verbsim.fabric.forwarding;

import io.verbsim.fabric.membership.Node;
import io.verbsim.wire.Destinations;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * Keeps one lossless queue short. Once it is full, each agent that adds to it is told to hold what it has for that
 * frame's destination. Its traffic to other destinations goes on.
 */
final class Backpressure {
    static final long FULL_BYTES = 4 << 20;

    private record Held(AgentLink sender, int destination) {}

    private final Set<Held> held = new LinkedHashSet<>();

    void onQueued(Transit frame, long queuedBytes) {
        if (queuedBytes >= FULL_BYTES && frame.marker == null) {
            Node to = frame.destination == null ? null : frame.destination.node();
            int destination = to == null ? Destinations.MULTICAST : Destinations.of(to.address());
            if (held.add(new Held(frame.origin(), destination))) {
                frame.origin().hold(destination);
            }
        }
    }

    /** The queue has room again. */
    void release() {
        if (!held.isEmpty()) {
            held.forEach(hold -> hold.sender.release(hold.destination));
            held.clear();
        }
    }
}
