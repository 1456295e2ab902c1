package io.verbsim.fabric.forwarding;

import io.verbsim.fabric.topology.LinkTraits;
import io.verbsim.fabric.topology.Queueing;
import io.verbsim.fabric.topology.Units;
import io.verbsim.runtime.incident.Words;
import io.verbsim.runtime.link.Pace;
import io.verbsim.runtime.time.Timetable;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.PauseFrame;
import io.verbsim.wire.Priorities;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The queues in front of a link that takes time, and the wire behind them. A link with flow control or ECN has a lane
 * for each priority, and serves them in turn, a frame at a time. Any other has one lane.
 */
final class EgressPort extends Timetable.Event {
    /** The priority of CNPs goes before all others. */
    private static final int STRICT_PRIORITY = 6;

    /** The share of a switch's free buffer that a queue may take before it drops. */
    private static final double LOSSY_ALPHA = 1;

    final @Nullable EcnMarker ecn;

    /** The lengths of the waiting frames, and the most that they have been, with the frame that had just come. */
    long queuedBytes;

    long peakBytes;

    private final Direction direction;
    private final Forwarder forwarder;
    private final FrameMemory memory;
    private final @Nullable SharedBuffer buffer;
    private final @Nullable Pace pace;
    private final @Nullable Lane[] lanes;
    private final Backpressure backpressure = new Backpressure();

    /** The lane that was asked for last, which nearly always is the next one too. */
    private @Nullable Lane latest;

    private int latestPriority = -1;

    /** A bit for each lane that has frames and is not stopped. */
    private int ready;

    private int lastServed;

    /** What the waiting frames will take on the wire. */
    private long waitingBytes;

    /** When the last bit of the latest frame leaves. */
    private long lastSentNs;

    private boolean awaitsWire;
    private boolean serving;
    private boolean holdsSenders;

    EgressPort(Direction direction, Forwarder forwarder) {
        this.direction = direction;
        this.forwarder = forwarder;
        memory = forwarder.memory;
        buffer = direction.from().buffer;
        LinkTraits traits = direction.traits;
        pace = traits.bitsPerSecond() == 0 ? null : new Pace(traits.bitsPerSecond());
        Queueing.Ecn curve = Objects.requireNonNullElse(traits.queueing().ecn(), forwarder.usualEcn);
        boolean marks = pace != null && !curve.equals(Queueing.Ecn.OFF);
        ecn = marks && buffer != null ? new EcnMarker(curve.at(traits.bitsPerSecond()), forwarder.random) : null;
        lanes = new Lane
                [marks || traits.queueing().flowControl() != Queueing.FlowControl.UNMODELLED ? Priorities.COUNT : 1];
    }

    boolean modelsCongestion() {
        return lanes.length > 1;
    }

    /** A lane is made when it is first needed. */
    Lane lane(int priority) {
        if (latest == null || priority != latestPriority) {
            latest = findLane(priority);
            if (latest == null) {
                latest = new Lane(this, direction, priority & (lanes.length - 1));
                lanes[latest.priority] = latest;
            }
            latestPriority = priority;
        }
        return latest;
    }

    @Nullable
    Lane findLane(int priority) {
        return lanes[priority & (lanes.length - 1)];
    }

    List<Lane> lanes() {
        return Arrays.stream(lanes).filter(Objects::nonNull).toList();
    }

    void offer(Transit frame) {
        long nowNs = frame.timeNs();
        Lane lane = lane(frame.priority);
        boolean lossy = isLossy(lane) && frame.marker == null;
        Ingress account = lossy || frame.marker != null ? null : frame.cameBy;
        if (frame.marker == null
                && (lossy ? dropsForLackOfRoom(frame, lane) : dropsThoughLossless(frame, lane, account))) {
            return;
        }
        Transit kept = memory.keep(frame, !lossy && account == null);
        kept.parkedBy = account;
        lane.add(kept);
        count(lane, kept, 1);
        peakBytes = Math.max(peakBytes, queuedBytes);
        if (lane.stopped) {
            watch(lane, nowNs);
        } else {
            ready |= 1 << lane.priority;
            serve(nowNs);
        }
        if (buffer == null && lane.credits != null) {
            lane.credits.pace(true, nowNs);
        }
        if (!lossy && account == null && waitingBytes >= Backpressure.FULL_BYTES) {
            holdsSenders = true;
            backpressure.onQueued(kept, waitingBytes);
        }
    }

    /** Sends a PFC frame as soon as the frame on the wire has left, and returns when it arrives. */
    long sendPause(int priority, int quanta, long nowNs) {
        forwarder.showPause(direction, nowNs + busyNs(nowNs), priority, quanta);
        return Objects.requireNonNull(pace).send(nowNs, true, PauseFrame.LENGTH) + direction.traits.latencyNs();
    }

    void onStopped(Lane lane, long nowNs) {
        ready &= ~(1 << lane.priority);
        watch(lane, nowNs);
    }

    void onResumed(Lane lane, long nowNs) {
        if (!lane.isEmpty()) {
            ready |= 1 << lane.priority;
            serve(nowNs);
        }
    }

    /** The link has gone down. */
    void flush(long nowNs) {
        if (pace != null) {
            pace.clear();
        }
        lastSentNs = 0;
        lanes().forEach(lane -> flush(
                lane,
                nowNs,
                DropCause.LINK_DOWN,
                () -> "link " + direction.link() + " went down while the frame waited for it"));
    }

    private void flush(Lane lane, long nowNs, DropCause cause, Supplier<String> message) {
        while (!lane.isEmpty()) {
            Transit frame = take(lane, nowNs);
            memory.free(frame);
            frame.timeNs = nowNs;
            drop(frame, cause, message);
        }
    }

    /** A host keeps what its link cannot take yet in its own memory, so only a switch drops. */
    private boolean isLossy(Lane lane) {
        return buffer != null
                && pace != null
                && lane.ingress == null
                && (direction.traits.bufferBytes() != 0
                        || direction.traits.queueing().flowControl() != Queueing.FlowControl.UNMODELLED);
    }

    private boolean dropsForLackOfRoom(Transit frame, Lane lane) {
        long given = direction.traits.bufferBytes();
        long room = given != 0 ? given : Objects.requireNonNull(buffer).threshold(LOSSY_ALPHA);
        long held = given != 0 ? Objects.requireNonNull(pace).backlogBytes(frame.timeNs()) + waitingBytes : lane.bytes;
        if (held + frame.length() > room) {
            drop(
                    frame,
                    DropCause.BUFFER_OVERFLOW,
                    () -> "the buffer of " + room + " bytes at " + direction.from() + " for link " + direction.link()
                            + " (" + Units.rate(direction.traits.bitsPerSecond()) + ") was full");
            return true;
        }
        if (memory.isFull()) {
            drop(
                    frame,
                    DropCause.TOO_MUCH_IN_FLIGHT,
                    () -> "link " + direction.link() + " could take no more, since the fabric already holds "
                            + (FrameMemory.MAX_BYTES >> 20) + " MiB of frames");
            return true;
        }
        return false;
    }

    private boolean dropsThoughLossless(Transit frame, Lane lane, @Nullable Ingress account) {
        if (frame.timeNs() < lane.droppingUntilNs) {
            drop(frame, DropCause.PFC_WATCHDOG, () -> barked(lane));
            return true;
        }
        if (account != null && !account.park(frame, frame.timeNs())) {
            drop(
                    frame,
                    DropCause.HEADROOM_OVERFLOW,
                    () -> "the headroom of " + direction.from() + " for link " + account.lane.direction.link()
                            + " was too small for what came after its XOFF");
            return true;
        }
        return false;
    }

    /** A queue that has been stopped for the watchdog's time is emptied, and drops for as long again. */
    private void watch(Lane lane, long nowNs) {
        long patienceNs = buffer == null ? 0 : buffer.settings.watchdogNs();
        if (patienceNs == 0 || lane.watched || !lane.stopped || lane.isEmpty()) {
            return;
        }
        long dueNs = Math.max(lane.stoppedSinceNs, lane.droppingUntilNs) + patienceNs;
        lane.watched = true;
        forwarder.events.at(Math.max(nowNs, dueNs), laterNs -> {
            lane.watched = false;
            if (lane.stopped && laterNs >= Math.max(lane.stoppedSinceNs, lane.droppingUntilNs) + patienceNs) {
                lane.droppingUntilNs = laterNs + patienceNs;
                flush(lane, laterNs, DropCause.PFC_WATCHDOG, () -> barked(lane));
            }
            watch(lane, laterNs);
        });
    }

    private String barked(Lane lane) {
        return direction.to() + " had paused priority " + lane.priority + " of link " + direction.link() + " for "
                + Words.duration(Objects.requireNonNull(buffer).settings.watchdogNs()) + ", so the watchdog of "
                + direction.from() + " drops its frames";
    }

    /** The wire is free. */
    @Override
    public void happen(long nowNs) {
        awaitsWire = false;
        serve(nowNs);
    }

    private void serve(long nowNs) {
        if (serving) {
            return;
        }
        serving = true;
        while (ready != 0 && busyNs(nowNs) == 0) {
            Lane lane = next();
            Transit first = Objects.requireNonNull(lane.first);
            if (lane.credits == null || first.marker != null || lane.credits.lets(first, nowNs)) {
                transmit(lane, nowNs);
            }
        }
        serving = false;
        if (!awaitsWire && ready != 0) {
            awaitsWire = true;
            forwarder.events.at(nowNs + busyNs(nowNs), this);
        }
    }

    private Lane next() {
        if ((ready & 1 << STRICT_PRIORITY) != 0) {
            return lane(STRICT_PRIORITY);
        }
        int later = ready & -2 << lastServed;
        lastServed = Integer.numberOfTrailingZeros(later != 0 ? later : ready);
        return lane(lastServed);
    }

    private Transit take(Lane lane, long nowNs) {
        Transit frame = lane.remove();
        count(lane, frame, -1);
        if (lane.isEmpty()) {
            ready &= ~(1 << lane.priority);
        }
        if (holdsSenders && waitingBytes <= Backpressure.FULL_BYTES / 2) {
            holdsSenders = false;
            backpressure.release();
        }
        if (buffer == null && lane.credits != null) {
            lane.credits.pace(false, nowNs);
        }
        return frame;
    }

    private void count(Lane lane, Transit frame, int sign) {
        if (frame.marker == null) {
            long bytes = (long) sign * frame.length();
            lane.bytes += bytes;
            queuedBytes += bytes;
            waitingBytes += (long) sign * Pace.wireBytes(frame.linkLayer() == LinkLayer.ETHERNET, frame.length());
            if (buffer != null && isLossy(lane) && direction.traits.bufferBytes() == 0) {
                buffer.usedBytes += bytes;
            }
        }
    }

    private void transmit(Lane lane, long nowNs) {
        Transit frame = take(lane, nowNs);
        if (ecn != null) {
            ecn.onLeaving(frame, lane.bytes);
        }
        frame.timeNs = nowNs;
        forwarder.show(direction, frame);
        MarkerTrip marker = frame.marker;
        lastSentNs = pace == null || marker != null
                ? Math.max(lastSentNs, nowNs)
                : pace.send(nowNs, frame.linkLayer() == LinkLayer.ETHERNET, frame.length());
        long latencyNs = marker != null && marker.skipsLatency ? 0 : direction.latencyNs;
        frame.via = direction;
        frame.cameBy = marker == null ? lane.ingress : null;
        frame.outagesBefore = forwarder.outages;
        forwarder.events.at(lastSentNs + latencyNs, frame);
        frame.unpark(nowNs);
    }

    private void drop(Transit frame, DropCause cause, Supplier<String> message) {
        frame.unpark(frame.timeNs());
        forwarder.drops.drop(direction, frame, false, cause, message);
    }

    private long busyNs(long nowNs) {
        return pace == null ? 0 : pace.backlogNs(nowNs);
    }
}
