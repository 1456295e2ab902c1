package io.verbsim.fabric.forwarding;

import io.verbsim.fabric.topology.LinkTraits;
import io.verbsim.runtime.time.Scheduler;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Takes frames and markers hop by hop to their hosts. A switch stores a whole frame before it forwards it. Over links
 * that take no time a frame is copied only into its receiver's link.
 */
final class Forwarder {

    final Drops drops;
    final LinkEvents events;
    final FrameMemory memory = new FrameMemory();

    @Nullable
    Interceptor interceptor;

    private final Headers headers;
    private final Routes routes;

    Forwarder(Headers headers, Routes routes, Drops drops, Scheduler scheduler) {
        this.headers = headers;
        this.routes = routes;
        this.drops = drops;
        events = new LinkEvents(scheduler);
    }

    /** Takes a frame from an agent. Frames that are overdue go first, so that each link sees time run forwards. */
    void accept(Direction uplink, Transit frame) {
        events.catchUp();
        MarkerTrip marker = frame.marker;
        if (marker == null) {
            enter(uplink, frame);
        } else if (headers.resolve(frame) != null || frame.destination == null) {
            marker.end();
        } else {
            marker.skipsLatency |= 2 * latencyNs(uplink, frame, frame.destination) > marker.timeoutNs();
            enter(uplink, frame);
        }
    }

    /** The sum over the path that the frame would take now. */
    private long latencyNs(Direction uplink, Transit frame, Station destination) {
        long sum = 0;
        for (Direction hop = uplink; hop != null; hop = nextHop(hop.to(), frame, destination)) {
            sum += hop.traits.latencyNs();
            if (hop.to() == destination) {
                break;
            }
        }
        return sum;
    }

    private void enter(Direction direction, Transit frame) {
        if (interceptor == null
                || frame.marker != null
                || !direction.link().isUp()
                || interceptor.onEnter(direction, frame)) {
            cross(direction, frame);
        }
    }

    void cross(Direction direction, Transit frame) {
        LinkTraits traits = direction.traits;
        if (!direction.link().isUp()) {
            drops.drop(direction, frame, false, DropCause.LINK_DOWN, () -> "link " + direction.link() + " is down");
        } else if (traits.mtu() != 0 && frame.length() > traits.mtu() && headers.payloadLength(frame) > traits.mtu()) {
            drops.drop(
                    direction,
                    frame,
                    false,
                    DropCause.MTU_EXCEEDED,
                    () -> frame.source().name() + " sent a payload of " + headers.payloadLength(frame)
                            + " bytes, but link " + direction.link() + " has an MTU of " + traits.mtu());
        } else if (direction.port != null) {
            direction.port.offer(frame);
        } else {
            show(direction, frame);
            arrive(direction, frame);
        }
    }

    /** The frame goes onto the link. */
    void show(Direction direction, Transit frame) {
        if (frame.marker != null) {
            return;
        }
        direction.count(frame);
        if (!drops.observers.isEmpty()) {
            drops.observers.forEach(observer -> observer.onFrame(direction, frame));
        }
    }

    /** The frame has crossed the link. */
    void arrive(Direction via, Transit frame) {
        Station at = via.to();
        boolean firstHop = frame.destination == null && frame.tree == null;
        if (firstHop) {
            DropCause cause = headers.resolve(frame);
            if (cause != null) {
                drops.misaddressed(via, frame, cause);
                return;
            }
        }
        Station destination = frame.destination;
        if (destination == at || (destination == null && !firstHop && at.isHost())) {
            deliver(via, frame);
        } else if (destination != null) {
            route(via, frame, destination);
        } else {
            flood(via, frame, frame.tree != null ? frame.tree : routes.tree(at));
        }
    }

    private void route(Direction via, Transit frame, Station destination) {
        Station at = via.to();
        Direction next = nextHop(at, frame, destination);
        if (next != null) {
            enter(next, frame);
        } else {
            drops.drop(
                    via,
                    frame,
                    true,
                    DropCause.NO_PATH,
                    () -> frame.source().name() + " sent to " + destination + ", to which there is no path: "
                            + routes.whyNoPath(at, destination));
        }
    }

    private @Nullable Direction nextHop(Station at, Transit frame, Station destination) {
        Direction last = destination.uplink().reverse();
        if (last.from() == at) {
            return last;
        }
        if (frame.flow == 0) {
            frame.flow = headers.flow(frame, Objects.requireNonNull(destination.node()));
        }
        return routes.next(at, last.from(), frame.flow);
    }

    /** Every port of the link layer and the VLAN gets one copy, the sender's too, and keeps it if a QP has joined. */
    private void flood(Direction via, Transit frame, Routes.Tree tree) {
        frame.tree = tree;
        Station at = via.to();
        if (at.isHost() && listens(at, frame)) {
            deliver(via, frame);
        }
        for (Direction exit : at.exits) {
            Station to = exit.to();
            if (to.isHost()
                    ? to.uplink() == exit.reverse() && exit.link().isUp() && listens(to, frame)
                    : tree.has(exit)) {
                enter(exit, frame.branch());
            }
        }
    }

    private boolean listens(Station host, Transit frame) {
        return host.agentLink != null && headers.floodReaches(frame, host.agentLink.node);
    }

    private void deliver(Direction via, Transit frame) {
        AgentLink link = via.to().agentLink;
        if (link == null) {
            drops.drop(
                    via,
                    frame,
                    true,
                    DropCause.DESTINATION_DOWN,
                    () -> frame.source().name() + " sent to " + via.to() + ", which is down");
        } else {
            link.deliver(frame);
        }
    }
}
