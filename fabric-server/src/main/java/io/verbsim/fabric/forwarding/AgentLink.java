package io.verbsim.fabric.forwarding;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.fabric.membership.Forwarding;
import io.verbsim.fabric.membership.Node;
import io.verbsim.runtime.link.FrameReceiver;
import io.verbsim.runtime.link.Link;
import io.verbsim.runtime.link.Marker;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.PauseFrame;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The fabric's end of the connection to one agent. What waits here for the agent waits in the simulator and not in the
 * simulated network, so it is never dropped: its senders are held instead.
 */
final class AgentLink implements FrameReceiver {
    /** More than a node has QPs and TCP connections, each of which awaits one echo at most. */
    private static final int MAX_AWAITED_ECHOES = 1 << 20;

    private static final int FLOW_BITS = 6;
    private static final long GOLDEN_RATIO = 0x9e37_79b9_7f4a_7c15L;

    final Node node;

    /** The node may come back with another, while frames of this agent are still on their way. */
    final LinkLayer linkLayer;

    final boolean carriesPayloads;
    final Station host;

    private final Forwarding.Peer agent;
    private final Link link;

    private final Forwarder forwarder;
    private final FrameMemory memory;
    private final Transit arrived;
    private final Witness.@Nullable OfNode witness;
    private final Backpressure backpressure = new Backpressure();

    /** For each destination, how many queues want this agent to send nothing there. */
    private final Multiset<Integer> holds = HashMultiset.create();

    /** The markers that this agent has been given and has yet to echo, by the id that it was told. */
    private final Map<Long, MarkerTrip> unanswered = new LinkedHashMap<>();

    /** The first hops of its latest flows, by their hashes. */
    private final @Nullable Hop[] flows = new Hop[1 << FLOW_BITS];

    private final Precedent ofData = new Precedent();
    private final Precedent ofAnswers = new Precedent();

    private long markersGiven;
    private int awaitedEchoes;
    private long chargedBytes;

    AgentLink(Station host, Forwarding.Peer agent, Link link, Forwarder forwarder) {
        this.node = Objects.requireNonNull(host.node());
        this.linkLayer = node.address().linkLayer();
        this.host = host;
        this.agent = agent;
        this.link = link;
        carriesPayloads = link.carriesPayloads();
        this.forwarder = forwarder;
        memory = forwarder.memory;
        arrived = new Transit(forwarder, this);
        witness = forwarder.drops.witness == null ? null : forwarder.drops.witness.watch(node);
    }

    @Override
    public void onFrame(ByteBuf buffer, int offset, int length) {
        if (witness != null) {
            witness.onFrame(buffer, offset, length);
        }
        arrived.wrap(buffer, offset, length, null);
        forwarder.accept(host.uplink(), arrived);
    }

    @Override
    public void onBatchEnd() {
        if (witness != null) {
            witness.onBatchEnd();
        }
    }

    @Override
    public void onMarker(Marker marker, ByteBuf buffer, int offset, int length) {
        MarkerTrip trip = marker.isEcho() ? unanswered.remove(marker.id()) : new MarkerTrip(this, marker);
        if (trip == null) {
            return;
        }
        trip.returning = marker.isEcho();
        if ((!trip.returning && ++awaitedEchoes > MAX_AWAITED_ECHOES) || length == 0) {
            trip.end();
        } else {
            arrived.wrap(buffer, offset, length, trip);
            forwarder.accept(host.uplink(), arrived);
        }
    }

    @Override
    public void onWritable() {
        memory.release(chargedBytes);
        chargedBytes = 0;
        backpressure.release();
    }

    @Override
    public void onClosed() {
        agent.leave("its link closed");
        if (host.agentLink == this) {
            host.agentLink = null;
            onWritable();
            unanswered.values().forEach(MarkerTrip::end);
            unanswered.clear();
        }
    }

    /** Acknowledges come between the packets of messages, so they have their own. */
    Precedent precedentFor(Transit frame) {
        return frame.length() > Link.HEADERS_LENGTH ? ofData : ofAnswers;
    }

    Hop firstHop(Station destination, long flow, int priority) {
        long hash = ((flow + priority) ^ destination.name().hashCode()) * GOLDEN_RATIO;
        int slot = (int) (hash >>> (Long.SIZE - FLOW_BITS));
        Hop hop = flows[slot];
        if (hop == null || !hop.carries(host, destination, flow, priority)) {
            hop = new Hop(host.uplink(), host, destination, flow, priority);
            flows[slot] = hop;
        }
        return hop;
    }

    void deliver(Transit frame) {
        MarkerTrip trip = frame.marker;
        if (trip == null) {
            ByteBuf out = link.begin(frame.length());
            frame.copyTo(out, out.writerIndex());
            link.commit(frame.length());
        } else if (trip.returning) {
            trip.end();
        } else {
            unanswered.put(++markersGiven, trip);
            link.send(new Marker(markersGiven, 0, false), frame.buffer(), frame.offset(), frame.length());
        }
        if (!link.writable()) {
            chargeBacklog(frame.origin());
            backpressure.onQueued(frame, link.queuedBytes());
        }
    }

    /** A PFC frame has come to the host on this link. */
    void pause(Direction via, int priority, int quanta) {
        // A stopped agent needs to hear only of the end of its pause, and a storm would fill its link with the rest.
        if (quanta == 0 || link.writable()) {
            ByteBuf out = link.begin(PauseFrame.LENGTH);
            out.setBytes(out.writerIndex(), forwarder.pauseFrame(via, priority, quanta), 0, PauseFrame.LENGTH);
            link.commit(PauseFrame.LENGTH);
        }
    }

    void echo(long id) {
        awaitedEchoes--;
        link.send(Marker.echo(id), Unpooled.EMPTY_BUFFER, 0, 0);
        if (host.agentLink == this && !link.writable()) {
            chargeBacklog(this);
        }
    }

    void hold(int destination) {
        if (holds.add(destination, 1) == 0) {
            agent.tellHold(destination, true);
        }
    }

    void release(int destination) {
        if (holds.remove(destination, 1) == 1) {
            agent.tellHold(destination, false);
        }
    }

    void pauseReading(boolean paused) {
        link.pauseReading(paused);
    }

    /** The link tells of no progress but its last, so the charge is brought up to date with each addition. */
    private void chargeBacklog(AgentLink sender) {
        memory.charge(link.queuedBytes() - chargedBytes, sender);
        chargedBytes = link.queuedBytes();
    }
}
