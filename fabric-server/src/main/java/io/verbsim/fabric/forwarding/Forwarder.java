package io.verbsim.fabric.forwarding;

import io.netty.buffer.ByteBuf;
import io.verbsim.fabric.membership.Node;
import io.verbsim.fabric.topology.LinkTraits;
import io.verbsim.fabric.topology.Units;
import io.verbsim.runtime.link.Link;
import io.verbsim.runtime.link.Pace;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.wire.LinkLayer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Takes frames hop by hop to their hosts. A switch stores a whole frame and forwards it at once, and never holds a
 * sender back. Over links that take no time a frame is copied only into its receiver's link.
 */
final class Forwarder {

    final Drops drops;

    @Nullable
    Interceptor interceptor;

    private final Headers headers;
    private final Routes routes;
    private final Flights flights;

    Forwarder(Headers headers, Routes routes, Drops drops, Scheduler scheduler) {
        this.headers = headers;
        this.routes = routes;
        this.drops = drops;
        flights = new Flights(scheduler, this::land);
    }

    /** Takes a frame from an agent. Frames that are overdue go first, so that each link sees time run forwards. */
    void accept(Direction uplink, Transit frame) {
        if (!flights.isEmpty()) {
            flights.landDue();
        }
        enter(uplink, frame);
    }

    private void enter(Direction direction, Transit frame) {
        if (interceptor == null || !direction.link().isUp() || interceptor.onEnter(direction, frame)) {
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
        } else if (traits.takesTime()) {
            launch(direction, frame);
        } else {
            show(direction, frame);
            arrive(direction, frame);
        }
    }

    private void launch(Direction direction, Transit frame) {
        Pace pace = direction.pace;
        long bufferBytes = direction.traits.bufferBytes();
        // A host keeps what its link cannot take yet in its own memory, so a buffer size concerns only switches.
        long limit = bufferBytes == 0 || direction.from().isHost() ? Network.MAX_QUEUED_BYTES : bufferBytes;
        long nowNs = frame.timeNs();
        if (pace != null && pace.backlogBytes(nowNs) + frame.length() > limit) {
            drops.drop(
                    direction,
                    frame,
                    false,
                    DropCause.BUFFER_OVERFLOW,
                    () -> "the buffer of " + limit + " bytes at " + direction.from() + " for link " + direction.link()
                            + " (" + Units.rate(direction.traits.bitsPerSecond()) + ") was full");
        } else if (flights.isFull()) {
            drops.drop(
                    direction,
                    frame,
                    false,
                    DropCause.TOO_MUCH_IN_FLIGHT,
                    () -> "link " + direction.link() + " could take no more, since the fabric's links already hold "
                            + (Flights.MAX_BYTES >> 20) + " MiB of frames");
        } else {
            show(direction, frame);
            long sentNs =
                    pace == null ? nowNs : pace.send(nowNs, frame.linkLayer() == LinkLayer.ETHERNET, frame.length());
            flights.launch(direction, frame, sentNs + direction.traits.latencyNs());
        }
    }

    private void show(Direction direction, Transit frame) {
        direction.count(frame);
        if (!drops.observers.isEmpty()) {
            drops.observers.forEach(observer -> observer.onFrame(direction, frame));
        }
    }

    private void land(Flights.Flight flight) {
        FabricLink link = flight.direction().link();
        if (link.outages() == flight.outages()) {
            arrive(flight.direction(), flight.frame());
        } else {
            drops.drop(
                    flight.direction(),
                    flight.frame(),
                    true,
                    DropCause.LINK_DOWN,
                    () -> "link " + link + " went down while the frame was on it");
        }
    }

    private void arrive(Direction via, Transit frame) {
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
        Direction last = destination.uplink().reverse();
        if (last.from() == at) {
            enter(last, frame);
            return;
        }
        if (frame.flow == 0) {
            frame.flow = headers.flow(frame, Objects.requireNonNull(destination.node()));
        }
        Direction next = routes.next(at, last.from(), frame.flow);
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
        Node node = Objects.requireNonNull(host.node());
        return node.link() != null && headers.floodReaches(frame, node);
    }

    private void deliver(Direction via, Transit frame) {
        Link link = Objects.requireNonNull(via.to().node()).link();
        int length = frame.length();
        if (link == null) {
            drops.drop(
                    via,
                    frame,
                    true,
                    DropCause.DESTINATION_DOWN,
                    () -> frame.source().name() + " sent to " + via.to() + ", which is down");
        } else if (link.queuedBytes() + length > Network.MAX_QUEUED_BYTES) {
            drops.drop(
                    via,
                    frame,
                    true,
                    DropCause.PORT_QUEUE_FULL,
                    () -> frame.source().name() + " sent to " + via.to() + ", which has not taken the "
                            + (Network.MAX_QUEUED_BYTES >> 20) + " MiB of frames already queued for it");
        } else {
            ByteBuf out = link.begin(length);
            out.setBytes(out.writerIndex(), frame.buffer(), frame.offset(), length);
            link.commit(length);
        }
    }
}
