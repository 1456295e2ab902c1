package io.verbsim.fabric.forwarding;

import org.jspecify.annotations.Nullable;

/**
 * One link on the way of one flow. The flow's frames follow the chain of hops, so that a switch chooses a route once for a
 * flow and not for each frame.
 */
final class Hop {

    final Direction direction;
    final Station source;
    final Station destination;

    /** The same for all frames of one direction of a connection. Zero if the flow has no choice of path. */
    final long flow;

    final int priority;
    final boolean last;

    /** Whether the {@link Ingress} at the link's end has it among its latest flows, and when a frame last came there. */
    boolean remembered;

    long seenNs;

    /** Whether only acknowledges and CNPs have come there. */
    boolean onlyAnswers = true;

    private @Nullable Hop next;
    private int routesVersion = -1;

    Hop(Direction direction, Station source, Station destination, long flow, int priority) {
        this.direction = direction;
        this.source = source;
        this.destination = destination;
        this.flow = flow;
        this.priority = priority;
        last = direction.to() == destination;
    }

    boolean carries(Station from, Station to, long otherFlow, int otherPriority) {
        return flow == otherFlow && destination == to && source == from && priority == otherPriority;
    }

    /** Null if no path leads on. */
    @Nullable
    Hop next(Routes routes) {
        if (routesVersion != routes.version()) {
            routesVersion = routes.version();
            Direction exit = routes.next(direction.to(), destination, flow);
            if (next == null || next.direction != exit) {
                next = exit == null ? null : new Hop(exit, source, destination, flow, priority);
            }
        }
        return next;
    }
}
