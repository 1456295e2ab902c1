package io.verbsim.agent.transport;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Words;
import io.verbsim.runtime.link.FrameReceiver;
import io.verbsim.runtime.link.Link;
import io.verbsim.runtime.link.Marker;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.PathMtu;
import io.verbsim.wire.AddressVector;
import io.verbsim.wire.Defect;
import io.verbsim.wire.Destinations;
import io.verbsim.wire.Ethernet;
import io.verbsim.wire.Gid;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.PauseFrame;
import io.verbsim.wire.PortAddress;
import io.verbsim.wire.Priorities;
import io.verbsim.wire.iwarp.TcpFrame;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A node's port. It hands arriving frames to their protocol, and gives senders turns at the link. */
public final class Port implements FrameReceiver {
    /** The most packets that a sender sends before the next has its turn. */
    public static final int PACKETS_PER_TURN = 16;

    /** How many turns are given before the thread attends to other work. */
    private static final int TURNS_PER_TASK = 64;

    /** The largest MTU of verbs. */
    public static final int MAX_MTU = 4096;

    /** {@code ibv_mtu} counts doublings of this. */
    private static final int MTU_BASE = 128;

    /** Takes frames, unchecked, in a buffer that is lent for the call. */
    public interface Protocol {
        void onFrame(ByteBuf buffer, int offset, int length);

        /** The sender that would answer this frame, if there is one. */
        default @Nullable Sender responder(ByteBuf buffer, int offset, int length) {
            return null;
        }
    }

    /** Something that sends when it is given a turn. */
    public abstract static class Sender {
        private boolean awaitsTurn;

        /** The id of the marker that it is to echo once it owes no answer, or zero. */
        private long owedEcho;

        /** Sends what it may, and returns whether it wants another turn. */
        protected abstract boolean takeTurn();

        /** Whether it has yet to send an answer to a packet that has arrived. If so, a turn will follow. */
        protected abstract boolean owesAnswer();

        /** Writes, from index 0, a frame with no payload that goes the way of its others. Returns the length. */
        protected abstract int writeEmptyFrame(ByteBuf buffer);
    }

    /** A wait for the simulator that has lasted this long is worth explaining. */
    private static final long STALL_NS = TimeUnit.SECONDS.toNanos(1);

    final Markers markers = new Markers();

    private final PortSetup setup;
    private final Holds holds;
    private final Holds paused;
    private final Pauses pauses;
    private final Pacer pacer;
    private final Stats stats;
    private final Deque<Sender> waiting = new ArrayDeque<>();
    private final Runnable giveTurns = this::giveTurns;
    private final TcpFrame arrived = new TcpFrame();

    /** Where frames are built while there is no link, so that timers and retries run as on a dead cable. */
    private final ByteBuf nowhere = Unpooled.buffer(0);

    private Protocol infiniband = (buffer, offset, length) -> discard(TransportCause.BAD_FRAME);
    private @Nullable Protocol tcp;
    private Runnable beforeSending = () -> {};
    private PortAddress address;
    private @Nullable Link link;
    private Cable cable = new Cable(0, 0, 0);
    private boolean carrier = true;
    private boolean turnsScheduled;
    private long batch;

    public Port(PortSetup setup, PortAddress address) {
        this.setup = setup;
        this.pacer = new Pacer(setup.scheduler(), this::takeTurns);
        this.holds = new Holds(setup.scheduler(), this::wake);
        this.paused = new Holds(setup.scheduler(), this::wake);
        this.pauses = new Pauses(setup.scheduler(), paused);
        this.stats = new Stats(setup.meters());
        this.address = address;
    }

    /** Names the taker of every frame that is not taken as TCP. */
    public void serveInfiniband(Protocol protocol) {
        infiniband = protocol;
    }

    /** Names what makes the node's queued stores land. It runs before each frame, since one may acknowledge them. */
    public void beforeSending(Runnable flush) {
        beforeSending = flush;
    }

    /** Only for a port on Ethernet. */
    public void serveTcp(Protocol protocol) {
        tcp = protocol;
    }

    /** Learns what the link that is about to open is like. */
    public void cable(Cable cable) {
        this.cable = cable;
        carrier = true;
        pacer.rate(cable.bitsPerSecond(), cable.modelsCongestion());
    }

    public Cable cable() {
        return cable;
    }

    public void carrier(boolean up) {
        if (isUp() && !up) {
            stats.count(Stat.LINK_DOWNED);
        }
        carrier = up;
    }

    /** The most payload that the link takes in one packet. */
    public int mtu() {
        return cable.mtu() == 0 ? MAX_MTU : cable.mtu();
    }

    public PathMtu activeMtu() {
        return mtuCode(mtu());
    }

    public static PathMtu mtuCode(int bytes) {
        return PathMtu.forNumber(Integer.numberOfTrailingZeros(bytes / MTU_BASE));
    }

    public static int mtuBytes(PathMtu code) {
        return MTU_BASE << code.getNumber();
    }

    public Pacer pacer() {
        return pacer;
    }

    public void linkUp(PortAddress address, Link link) {
        this.address = address;
        this.link = link;
        markers.use(link);
        onWritable();
    }

    /** Nothing leaves the port from now on, not even the goodbyes of connections that are torn down. */
    public void unplug() {
        link = null;
        markers.use(null);
    }

    public boolean isUp() {
        return link != null && carrier;
    }

    public PortAddress address() {
        return address;
    }

    public Stats stats() {
        return stats;
    }

    public PortSetup setup() {
        return setup;
    }

    @Override
    public void onFrame(ByteBuf buffer, int offset, int length) {
        if (length == PauseFrame.LENGTH
                && cable.modelsCongestion()
                && pauses.take(buffer, offset, length, cable.bitsPerSecond())) {
            return;
        }
        stats.count(Stat.PORT_RCV_PACKETS);
        stats.add(Stat.PORT_RCV_DATA, length);
        protocol(buffer, offset, length).onFrame(buffer, offset, length);
    }

    @Override
    public void onMarker(Marker marker, ByteBuf buffer, int offset, int length) {
        if (marker.isEcho()) {
            markers.onEcho(marker.id());
            return;
        }
        Sender responder = protocol(buffer, offset, length).responder(buffer, offset, length);
        if (responder == null) {
            markers.echo(marker.id(), null);
        } else {
            // Only a peer that has been replaced sends a second marker before the echo of its first.
            echoNow(responder, null);
            responder.owedEcho = marker.id();
            echoIfAnswered(responder);
        }
    }

    @Override
    public void onBatchEnd() {
        beforeSending.run();
        batch++;
        takeTurns();
    }

    @Override
    public void onWritable() {
        scheduleTurns();
    }

    @Override
    public void onClosed() {
        carrier(false);
        unplug();
        holds.clear();
        paused.clear();
        scheduleTurns();
    }

    /** Counts the groups of frames that arrived together. No frame can be an answer to one sent during its group. */
    public long batch() {
        return batch;
    }

    public boolean writable() {
        return link == null || (pacer.ready() && link.writable());
    }

    /** The fabric says that a queue on the way to one of the {@link Destinations} is full, or has room again. */
    public void hold(int destination, boolean on) {
        if (on) {
            holds.add(destination);
        } else {
            holds.remove(destination);
        }
    }

    /** Whether the sender must send nothing on this path for now. If so, it gets a turn when it may. */
    public boolean mustWait(Sender sender, AddressVector path) {
        return (!holds.isEmpty() && holds.detain(sender, Destinations.of(address.linkLayer(), path)))
                || (!paused.isEmpty()
                        && paused.detain(sender, Priorities.of(address.linkLayer(), cable.trustsVlan(), path)));
    }

    /** As {@link #mustWait(Sender, AddressVector)}, on Ethernet. */
    public boolean mustWait(Sender sender, int ipv4) {
        return (!holds.isEmpty() && holds.detain(sender, ipv4)) || (!paused.isEmpty() && paused.detain(sender, 0));
    }

    /** See {@link Link#carriesPayloads}. */
    public boolean carriesPayloads() {
        return link == null || link.carriesPayloads();
    }

    /** The sender has dropped all that it had to send. */
    public void forget(Sender sender) {
        holds.forget(sender);
        paused.forget(sender);
        echoNow(sender, null);
    }

    /**
     * Why a sender is not getting on, if it has long been waiting for the simulator.
     *
     * @param unansweredNs what its {@link SilenceTimer#waitedNs} says
     */
    public @Nullable Reason delay(Sender sender, String peer, long unansweredNs) {
        long pausedNs = paused.heldNs(sender);
        if (pausedNs >= STALL_NS) {
            return Reason.of(
                    TransportCause.PAUSED,
                    "flow control has kept it from sending to %s for %s",
                    peer,
                    Words.duration(pausedNs));
        }
        long waitedNs = Math.max(holds.heldNs(sender), unansweredNs);
        if (waitedNs < STALL_NS) {
            return null;
        }
        return Reason.of(
                TransportCause.WAITING_IN_QUEUE,
                "its traffic with %s has waited for %s in a queue, behind a slow or paused link, or a server that is stopped or"
                        + " starved of CPU; the wait spends no retry",
                peer,
                Words.duration(waitedNs));
    }

    /** Gives senders their turns now, as a card would have by the time that a system call follows a doorbell. */
    public void catchUp() {
        takeTurns();
    }

    /** Queues the sender for a turn. */
    public void wake(Sender sender) {
        if (!sender.awaitsTurn) {
            sender.awaitsTurn = true;
            waiting.add(sender);
            scheduleTurns();
        }
    }

    /** Lends the buffer in which the next frame is built, from its writer index on. */
    public ByteBuf begin(int maxLength) {
        return link == null ? nowhere.ensureWritable(maxLength) : link.begin(maxLength);
    }

    /** Sends the frame begun last. */
    public void commit(int length) {
        beforeSending.run();
        if (link == null) {
            stats.count(Stat.PORT_XMIT_DISCARDS);
            discard(TransportCause.NO_LINK);
            return;
        }
        if (carrier) {
            stats.count(Stat.PORT_XMIT_PACKETS);
            stats.add(Stat.PORT_XMIT_DATA, length);
        } else {
            stats.count(Stat.PORT_XMIT_DISCARDS);
        }
        // With no carrier it is still the fabric that drops the frame, so that incidents and captures name the link.
        pacer.onSent(address.linkLayer() == LinkLayer.ETHERNET, length);
        link.commit(length);
    }

    /** Drops a frame that cannot be read or trusted, and records why. */
    public void drop(Defect defect, int length) {
        stats.count(Stat.PORT_RCV_ERRORS);
        Reason reason =
                Reason.of(TransportCause.BAD_FRAME, "a frame of %d bytes was dropped: %s", length, defect.clause());
        setup.incidents().record(reason.toIncident(IncidentKind.INCIDENT_KIND_DROP));
    }

    /** Why a frame with this header does not belong on this port, if it does not. */
    public @Nullable Reason wrongVlan(Ethernet header) {
        if (header.vlan() == address.vlan()) {
            return null;
        }
        return Reason.of(
                TransportCause.WRONG_VLAN,
                "the frame has VLAN id %d, but this port has %d",
                header.vlan(),
                address.vlan());
    }

    public Reason wrongDestination(Gid destination) {
        return Reason.of(
                TransportCause.WRONG_DESTINATION,
                "the packet is for %s, but this port is %s",
                destination,
                address.gid());
    }

    public void discard(TransportCause cause) {
        stats.discard(cause);
    }

    private Protocol protocol(ByteBuf buffer, int offset, int length) {
        return tcp != null && arrived.matches(buffer, offset, length) ? tcp : infiniband;
    }

    private void echoIfAnswered(Sender sender) {
        if (sender.owedEcho != 0 && !sender.owesAnswer()) {
            echoNow(sender, sender);
        }
    }

    private void echoNow(Sender sender, @Nullable Sender path) {
        if (sender.owedEcho != 0) {
            markers.echo(sender.owedEcho, path);
            sender.owedEcho = 0;
        }
    }

    private void scheduleTurns() {
        if (!turnsScheduled && !waiting.isEmpty() && !pacer.isWaiting()) {
            turnsScheduled = true;
            setup.scheduler().execute(giveTurns);
        }
    }

    private void giveTurns() {
        turnsScheduled = false;
        takeTurns();
    }

    private void takeTurns() {
        for (int turn = 0; turn < TURNS_PER_TASK && !waiting.isEmpty() && writable(); turn++) {
            Sender sender = waiting.remove();
            sender.awaitsTurn = false;
            if (sender.takeTurn() && !sender.awaitsTurn) {
                sender.awaitsTurn = true;
                waiting.add(sender);
            }
            echoIfAnswered(sender);
        }
        if (!waiting.isEmpty() && writable()) {
            scheduleTurns();
        }
    }
}
