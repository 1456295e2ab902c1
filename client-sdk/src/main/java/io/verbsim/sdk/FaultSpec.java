package io.verbsim.sdk;

import io.verbsim.v1.FaultRule;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * A fault to add: an action, which frames it selects, and on which of those it fires. It is immutable: each method
 * returns a copy.
 *
 * <pre>{@code
 * FaultSpec.drop().from("node-b").opcode("ATOMIC_ACKNOWLEDGE").nth(1)
 * }</pre>
 *
 * <p>A frame must fit all the selectors, and with none every frame does. A fault fires on every match, unless it has one
 * of {@link #probability}, {@link #nth} and {@link #every}. The fabric checks the whole when it is added.
 */
public final class FaultSpec {
    /** What a fault does. */
    public enum Action {
        DROP,
        DELAY,
        DUPLICATE,
        REORDER,
        CORRUPT,
        HOLD,
        LINK_DOWN,
        PARTITION,
        PAUSE_STORM,
        SLOW_RECEIVER,
        UNKNOWN
    }

    final FaultRule wire;

    FaultSpec(FaultRule wire) {
        this.wire = wire;
    }

    /** For an action that is chosen at run time. Some need more, as their own methods here show. */
    public static FaultSpec of(Action action) {
        return with(FaultRule.newBuilder().setActionValue(Codes.FAULT_ACTION.encode(action)));
    }

    /** Loses frames. */
    public static FaultSpec drop() {
        return of(Action.DROP);
    }

    /** Makes frames late by this much, at most an hour. It starts a new fault: {@link #waitFor} changes one. */
    public static FaultSpec delay(Duration delay) {
        return of(Action.DELAY).waitFor(delay);
    }

    /** Sends frames twice. */
    public static FaultSpec duplicate() {
        return of(Action.DUPLICATE);
    }

    /** Lets the sender's next frame overtake a frame. See {@link #distance} and {@link #waitFor}. */
    public static FaultSpec reorder() {
        return of(Action.REORDER);
    }

    /** Flips one bit of a frame, which the receiver's checksum finds. */
    public static FaultSpec corrupt() {
        return of(Action.CORRUPT);
    }

    /** Keeps frames until they are {@linkplain Fault#release() released}, or the fault ends. */
    public static FaultSpec hold() {
        return of(Action.HOLD);
    }

    /** Takes down the {@link #link} that is named next, or all the links of a {@link #node} or a switch. */
    public static FaultSpec linkDown() {
        return of(Action.LINK_DOWN);
    }

    /** Drops all frames between these nodes and the rest, or the {@link #otherSide}. Their ports stay up. */
    public static FaultSpec partition(String... side) {
        return with(of(Action.PARTITION).copy().addAllSide(List.of(side)));
    }

    /** Makes a node pause its link without end. The fabric file must give that link a {@code flow_control}. */
    public static FaultSpec pauseStorm(String node) {
        return of(Action.PAUSE_STORM).node(node);
    }

    /** Makes a node take frames no faster than this. */
    public static FaultSpec slowReceiver(String node, long bitsPerSecond) {
        return of(Action.SLOW_RECEIVER).node(node).rate(bitsPerSecond);
    }

    /** How fast a slow receiver takes frames. */
    public FaultSpec rate(long bitsPerSecond) {
        return with(copy().setRate(Values.size("rate", bitsPerSecond)));
    }

    public Action action() {
        return Codes.FAULT_ACTION.decode(wire.getActionValue());
    }

    /** What listings and incidents call it. By default the fabric picks a name such as {@code drop-1}. */
    public FaultSpec name(String name) {
        return with(copy().setName(named("fault", name)));
    }

    /** Frames on this link, given by its name or as {@code A:B}. With no link, a fault meets each frame once. */
    public FaultSpec link(String link) {
        return with(copy().setLink(named("link", link)));
    }

    /** Frames that this node sends or receives, or that pass this switch. */
    public FaultSpec node(String node) {
        return with(copy().setNode(named("node", node)));
    }

    /** Frames that this node sent, or that leave this switch. */
    public FaultSpec from(String node) {
        return with(copy().setFrom(named("sender", node)));
    }

    /** Frames for this node, or that enter this switch. */
    public FaultSpec to(String node) {
        return with(copy().setTo(named("receiver", node)));
    }

    /** As {@link #qp(QueuePair)}, for a QP of the {@link #node}, or of the one node that {@link #from} or {@link #to} names. */
    public FaultSpec qp(int number) {
        return with(copy().setQp(Values.count("QP number", number)));
    }

    /** Frames to or from this QP. An RC or UC QP must be connected already, unless {@link #to} names its node. */
    public FaultSpec qp(QueuePair qp) {
        return node(qp.pd().context().node()).qp(qp.number());
    }

    /**
     * Frames with any of these opcodes, in any letter case: a wire name such as {@code RC_RDMA_WRITE_FIRST}, or a family
     * such as {@code RDMA_WRITE}, {@code ACK}, {@code NAK} or {@code CM}.
     */
    public FaultSpec opcode(String... names) {
        return with(copy().clearOpcode().addAllOpcode(some("opcodes", names)));
    }

    /** Frames with this PSN, which includes retransmissions and the responses that echo it. */
    public FaultSpec psn(int psn) {
        return with(copy().setPsn(Values.count("PSN", psn)));
    }

    /** Fires on each match with this chance, above 0 and at most 1. */
    public FaultSpec probability(double probability) {
        return with(copy().setProbability(probability));
    }

    /** Fires on this match, counted from 1, and with {@link #times} on those that follow it. */
    public FaultSpec nth(long match) {
        return with(copy().setNth(Values.size("number of a match", match)));
    }

    /** Fires on the matches whose numbers are multiples of this. */
    public FaultSpec every(long matches) {
        return with(copy().setEvery(Values.size("number of matches", matches)));
    }

    /** Stops firing after this many hits. */
    public FaultSpec times(long hits) {
        return with(copy().setTimes(Values.size("number of hits", hits)));
    }

    /** Waits this long after it is added before it acts. */
    public FaultSpec start(Duration wait) {
        return with(copy().setStart(time("start", wait)));
    }

    /** Lets this many matching frames pass before it acts. */
    public FaultSpec startPackets(long frames) {
        return with(copy().setStartPackets(Values.size("number of packets", frames)));
    }

    /** Stops acting this long after its start. It stays listed, with its counts, until it is removed. */
    public FaultSpec duration(Duration length) {
        return with(copy().setDuration(time("duration", length)));
    }

    /** Stops acting after this many matching frames. */
    public FaultSpec durationPackets(long frames) {
        return with(copy().setDurationPackets(Values.size("number of packets", frames)));
    }

    /** Fixes the random choices. In virtual time the cluster's seed already does. */
    public FaultSpec seed(long seed) {
        return with(copy().setSeed(seed));
    }

    /** How long a delay keeps a frame, or how long a reorder waits at most for others to overtake: 10 ms by default. */
    public FaultSpec waitFor(Duration delay) {
        return with(copy().setDelay(time("delay", delay)));
    }

    /** Varies a delay evenly by up to this much either way, so that frames may overtake each other. */
    public FaultSpec jitter(Duration jitter) {
        return with(copy().setJitter(time("jitter", jitter)));
    }

    /** How many frames overtake a reordered one, from 1, the default, to 1024. */
    public FaultSpec distance(int frames) {
        return with(copy().setDistance(Values.count("distance", frames)));
    }

    /** Limits a partition to these nodes on its other side. Nodes on neither side reach both. */
    public FaultSpec otherSide(String... nodes) {
        return with(copy().clearOtherSide().addAllOtherSide(some("nodes on the other side", nodes)));
    }

    @Override
    public String toString() {
        return "FaultSpec" + Values.text(wire);
    }

    private FaultRule.Builder copy() {
        return wire.toBuilder();
    }

    private static FaultSpec with(FaultRule.Builder rule) {
        return new FaultSpec(rule.build());
    }

    /** On the wire an empty selector is none, which would select every frame. */
    private static String named(String what, String name) {
        if (name.isEmpty()) {
            throw new IllegalArgumentException("The name of a " + what + " cannot be empty.");
        }
        return name;
    }

    private static List<String> some(String what, String[] names) {
        if (names.length == 0) {
            throw new IllegalArgumentException("The list of " + what + " cannot be empty.");
        }
        return List.of(names);
    }

    private static com.google.protobuf.Duration time(String what, Duration time) {
        return Values.duration(Values.size(what + " in nanoseconds", TimeUnit.NANOSECONDS.convert(time)));
    }
}
