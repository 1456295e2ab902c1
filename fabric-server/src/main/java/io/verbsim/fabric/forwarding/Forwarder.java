package io.verbsim.fabric.forwarding;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.fabric.membership.Node;
import io.verbsim.fabric.topology.Queueing;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.runtime.time.Timetable;
import io.verbsim.wire.PauseFrame;
import io.verbsim.wire.Priorities;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Takes frames and markers hop by hop to their hosts. A switch stores a whole frame before it forwards it. Over links
 * that take no time a frame is copied only into its receiver's link.
 */
final class Forwarder {
    private static final long FIRST_SWITCH_MAC = 0x0200_0b00_0000L;

    final Drops drops;
    final Timetable events;
    final Scheduler scheduler;
    final RandomGenerator random;

    /** For the links of which the file does not say. */
    final Queueing.Ecn usualEcn;

    /** The rate of the slowest link of a host. */
    final long hostBitsPerSecond;

    final FrameMemory memory = new FrameMemory();

    @Nullable
    Interceptor interceptor;

    /** Whether any link has flow control or ECN. If none has, nothing asks for a frame's priority. */
    boolean modelsCongestion;

    /** How often any link has gone down. */
    int outages;

    private final Headers headers;
    private final Routes routes;

    private final Priorities priorities = new Priorities();
    private final PauseFrame pause = new PauseFrame();
    private final ByteBuf pauseBytes = Unpooled.buffer(PauseFrame.LENGTH);

    Forwarder(
            Headers headers,
            Routes routes,
            Drops drops,
            Network.Clockwork clockwork,
            Queueing.Ecn usualEcn,
            long hostBitsPerSecond) {
        this.headers = headers;
        this.routes = routes;
        this.drops = drops;
        scheduler = clockwork.scheduler();
        events = clockwork.events();
        random = clockwork.random();
        this.usualEcn = usualEcn;
        this.hostBitsPerSecond = hostBitsPerSecond;
    }

    /** Takes a frame from an agent. Frames that are overdue go first, so that each link sees time run forwards. */
    void accept(Direction uplink, Transit frame) {
        events.catchUp();
        if (!frame.origin().precedentFor(frame).apply(frame)) {
            address(uplink, frame);
        }
        MarkerTrip marker = frame.marker;
        if (marker == null) {
            enter(uplink, frame);
        } else if (frame.hop == null) {
            marker.end();
        } else {
            marker.skipsLatency |= 2 * latencyNs(frame.hop) > marker.timeoutNs();
            enter(uplink, frame);
        }
    }

    /** It reads the headers while they are in the cache. A frame that can go nowhere is dropped only at its first switch. */
    private void address(Direction uplink, Transit frame) {
        if (modelsCongestion) {
            frame.priority = priorities.of(
                    frame.linkLayer(),
                    uplink.traits.queueing().trustsVlan(),
                    frame.buffer(),
                    frame.offset(),
                    frame.length());
        }
        Station destination = headers.resolve(frame) == null ? frame.destination : null;
        frame.destination = destination;
        if (destination != null) {
            long flow = destination.edge() == uplink.to()
                    ? 0
                    : headers.flow(frame, Objects.requireNonNull(destination.node()));
            frame.hop = frame.origin().firstHop(destination, flow, frame.priority);
            if (flow != 0 && headers.wasUntaggedRoce()) {
                frame.origin().precedentFor(frame).set(frame, frame.hop);
            }
        }
    }

    /** The sum over the path that the frame would take now. */
    private long latencyNs(Hop first) {
        long sum = 0;
        for (Hop hop = first; hop != null; hop = hop.last ? null : hop.next(routes)) {
            sum += hop.direction.latencyNs;
        }
        return sum;
    }

    private void enter(Direction direction, Transit frame) {
        if (interceptor == null || frame.marker != null || !direction.up || interceptor.onEnter(direction, frame)) {
            cross(direction, frame);
        }
    }

    void cross(Direction direction, Transit frame) {
        if (!direction.up) {
            drops.drop(direction, frame, false, DropCause.LINK_DOWN, () -> "link " + direction.link() + " is down");
        } else if (frame.length() > direction.mtu && headers.payloadLength(frame) > direction.mtu) {
            drops.drop(
                    direction,
                    frame,
                    false,
                    DropCause.MTU_EXCEEDED,
                    () -> frame.source().name() + " sent a payload of " + headers.payloadLength(frame)
                            + " bytes, but link " + direction.link() + " has an MTU of " + direction.mtu);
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

    /** A PFC frame goes onto the link. */
    void showPause(Direction direction, long timeNs, int priority, int quanta) {
        drops.observers.forEach(
                observer -> observer.onPause(direction, timeNs, pauseFrame(direction, priority, quanta)));
    }

    /** The bytes are lent until the next call. A switch's MAC address is made from its number. */
    ByteBuf pauseFrame(Direction direction, int priority, int quanta) {
        Node host = direction.from().node();
        pause.wrap(pauseBytes, 0);
        pause.write(
                host == null
                        ? FIRST_SWITCH_MAC + direction.from().index
                        : host.address().mac(),
                priority,
                quanta);
        return pauseBytes;
    }

    /** The links that a flow between two hosts takes now, up to where its way ends. */
    List<Direction> path(Station from, Station to, long flow) {
        List<Direction> path = new ArrayList<>();
        for (Direction hop = from.uplink();
                hop != null;
                hop = hop.to() == to ? null : routes.next(hop.to(), to, flow)) {
            path.add(hop);
        }
        return path;
    }

    /** The frame reaches the end of a link that takes time. It reads nothing of that link, which has left the cache. */
    void land(Direction via, Transit frame, long nowNs) {
        Ingress account = frame.cameBy;
        memory.free(frame);
        frame.timeNs = nowNs;
        if (outages != frame.outagesBefore && via.latestOutage - frame.outagesBefore > 0) {
            drops.drop(
                    via,
                    frame,
                    true,
                    DropCause.LINK_DOWN,
                    () -> "link " + via.link() + " went down while the frame was on it");
        } else {
            if (account != null && frame.hop != null) {
                account.remember(frame.hop, nowNs, frame.hop.onlyAnswers && headers.isAnswer(frame));
            }
            arrive(via, frame);
        }
        if (account != null) {
            account.onLanded(frame, nowNs);
        }
        if (frame.delivered) {
            memory.reuse(frame);
        }
    }

    /** The frame has crossed the link. */
    private void arrive(Direction via, Transit frame) {
        Hop hop = frame.hop;
        if (hop == null) {
            arriveUnaddressed(via, frame);
            return;
        }

        if (hop.last) {
            deliver(via, hop.destination, frame);
        } else {
            route(hop, frame);
        }
    }

    private void arriveUnaddressed(Direction via, Transit frame) {
        Routes.Tree tree = frame.tree;
        if (tree != null) {
            if (via.to().isHost()) {
                deliver(via, via.to(), frame);
            } else {
                flood(via, frame, tree);
            }
            return;
        }
        DropCause cause = headers.resolve(frame);
        if (cause != null) {
            drops.misaddressed(via, frame, cause);
        } else if (frame.destination == null) {
            flood(via, frame, routes.tree(via.to()));
        } else {
            // Its destination has joined while it was on the link.
            address(via, frame);
            arrive(via, frame);
        }
    }

    private void route(Hop hop, Transit frame) {
        Hop next = hop.next(routes);
        if (next != null) {
            frame.hop = next;
            enter(next.direction, frame);
        } else {
            drops.drop(
                    hop.direction,
                    frame,
                    true,
                    DropCause.NO_PATH,
                    () -> frame.source().name() + " sent to " + hop.destination + ", to which there is no path: "
                            + routes.whyNoPath(hop.direction.to(), hop.destination));
        }
    }

    /** Every port of the link layer and the VLAN gets one copy, the sender's too, and keeps it if a QP has joined. */
    private void flood(Direction via, Transit frame, Routes.Tree tree) {
        frame.tree = tree;
        Station at = via.to();
        if (at.isHost() && listens(at, frame)) {
            deliver(via, at, frame);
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

    private void deliver(Direction via, Station host, Transit frame) {
        SlowReceiver slow = host.slowReceiver;
        if (slow == null) {
            handOver(via, host, frame);
        } else {
            slow.offer(frame);
        }
    }

    void handOver(Direction via, Station host, Transit frame) {
        AgentLink link = host.agentLink;
        if (link == null) {
            drops.drop(
                    via,
                    frame,
                    true,
                    DropCause.DESTINATION_DOWN,
                    () -> frame.source().name() + " sent to " + host + ", which is down");
        } else {
            link.deliver(frame);
            frame.delivered = true;
        }
    }
}
