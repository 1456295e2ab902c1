package io.verbsim.fabric.forwarding;

import com.google.common.collect.Maps;
import com.google.common.hash.Hashing;
import io.verbsim.fabric.topology.LinkSpec;
import io.verbsim.fabric.topology.LinkTraits;
import io.verbsim.fabric.topology.Queueing;
import io.verbsim.runtime.incident.Cause;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One direction of a link, and its counters. */
public final class Direction {
    final Forwarder forwarder;
    private final FabricLink link;
    private final Station from;
    private final Station to;
    private final Map<String, AtomicLong> drops = new TreeMap<>();
    private long packets;
    private long bytes;
    private @Nullable Direction reverse;

    final LinkTraits traits;

    /** Copies of what the link and its traits say. Each frame reads them, and in a large fabric other objects miss the cache. */
    final int mtu;

    final long latencyNs;
    boolean up = true;

    /** How often it has gone down, and what {@link Forwarder#outages} was after the latest time. */
    int outages;

    int latestOutage;

    /** Null if the link takes no time. */
    final @Nullable EgressPort port;

    /** Makes each link rank flows in an order of its own. */
    final long salt;

    Direction(Forwarder forwarder, FabricLink link, LinkSpec spec, Station from, Station to) {
        this.forwarder = forwarder;
        this.link = link;
        this.from = from;
        this.to = to;
        traits = spec.traits();
        mtu = traits.mtu() == 0 ? Integer.MAX_VALUE : traits.mtu();
        latencyNs = traits.latencyNs();
        port = traits.takesTime() ? new EgressPort(this, forwarder) : null;
        if (to.buffer != null && traits.queueing().flowControl() == Queueing.FlowControl.PFC) {
            to.buffer.setAside(Pfc.headroom(traits) + SharedBuffer.RESERVED_BYTES);
        }
        salt = Hashing.murmur3_128().hashUnencodedChars(spec.name()).asLong();
    }

    public FabricLink link() {
        return link;
    }

    public Station from() {
        return from;
    }

    public Station to() {
        return to;
    }

    public Direction reverse() {
        if (reverse == null) {
            reverse = link.forward() == this ? link.backward() : link.forward();
        }
        return reverse;
    }

    /** The frames that went onto the link. */
    public long packets() {
        return packets;
    }

    /** The bytes of those frames, without preamble, FCS and gap. */
    public long bytes() {
        return bytes;
    }

    /** The lanes that have been used, if the link has flow control or ECN. */
    public List<Lane> lanes() {
        return port == null || !modelsCongestion() ? List.of() : port.lanes();
    }

    public boolean modelsCongestion() {
        return port != null && port.modelsCongestion();
    }

    /** The bytes of the frames that wait for it. */
    public long queuedBytes() {
        return port == null ? 0 : port.queuedBytes;
    }

    public long peakQueuedBytes() {
        return port == null ? 0 : port.peakBytes;
    }

    /** The frames that were given an ECN mark on their way onto it. */
    public long marked() {
        return port == null || port.ecn == null ? 0 : port.ecn.marked;
    }

    /** How often one of its lanes has been paused, or has run out of credits. */
    public long stops() {
        return lanes().stream().mapToLong(Lane::stops).sum();
    }

    /** For how long, summed over its lanes. */
    public long stoppedNs() {
        return lanes().stream().mapToLong(lane -> lane.stoppedNs(nowNs())).sum();
    }

    public long nowNs() {
        return forwarder.scheduler.nowNs();
    }

    /** The sum of {@link #drops}. */
    public long dropped() {
        return drops.values().stream().mapToLong(AtomicLong::get).sum();
    }

    /** By the name of the cause, the frames lost on entering, on the way, or at the far end. */
    public Map<String, Long> drops() {
        return Collections.unmodifiableMap(Maps.transformValues(drops, AtomicLong::get));
    }

    /**
     * Counts, journals and shows to observers the loss of a frame that an {@link Interceptor} did not pass.
     *
     * @param message a whole clause, which is asked for only if someone will read it
     */
    public void drop(Transit frame, Cause cause, Supplier<String> message) {
        forwarder.drops.drop(this, frame, false, cause, message);
    }

    /**
     * Sends a {@linkplain Transit#copy copy} onto the link now, without showing it to the interceptor again on this
     * link. The copy then belongs to the fabric. It may be called from inside the interceptor.
     */
    public void resume(Transit copy) {
        copy.timeNs = Transit.NOW;

        forwarder.cross(this, copy);
    }

    void count(Transit frame) {
        packets++;
        bytes += frame.length();
    }

    void countDrop(Cause cause) {
        drops.computeIfAbsent(cause.name(), unused -> new AtomicLong()).incrementAndGet();
    }

    void onLinkDown() {
        if (port != null) {
            port.flush(forwarder.scheduler.nowNs());
        }
    }

    @Override
    public String toString() {
        return from + " > " + to;
    }
}
