package io.verbsim.fabric.forwarding;

import io.verbsim.fabric.topology.LinkTraits;
import io.verbsim.fabric.topology.Units;
import io.verbsim.runtime.link.Pace;
import io.verbsim.wire.LinkLayer;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Queue;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The queue in front of a link that takes time, and the wire behind it. The port is lossless, unless it is a switch's
 * and the fabric file gives its link a buffer. It then drops what does not fit, and holds nobody back.
 */
final class EgressPort {
    private final Direction direction;
    private final Forwarder forwarder;
    private final FrameMemory memory;
    private final @Nullable Pace pace;
    private final boolean lossy;
    private final Queue<Transit> waiting = new ArrayDeque<>(0);
    private final Backpressure backpressure = new Backpressure();
    private final LongConsumer onWireFree = this::onWireFree;

    /** What the waiting frames will take on the wire. */
    private long waitingBytes;

    /** When the last bit of the latest frame leaves. */
    private long lastSentNs;

    private boolean awaitsWire;

    EgressPort(Direction direction, Forwarder forwarder) {
        this.direction = direction;
        this.forwarder = forwarder;
        memory = forwarder.memory;
        LinkTraits traits = direction.traits;
        pace = traits.bitsPerSecond() == 0 ? null : new Pace(traits.bitsPerSecond());
        // A host keeps what its link cannot take yet in its own memory, so a buffer size concerns only switches.
        lossy = pace != null && traits.bufferBytes() != 0 && !direction.from().isHost();
    }

    void offer(Transit frame) {
        if (lossy && frame.marker == null && dropsForLackOfRoom(frame)) {
            return;
        }
        long nowNs = frame.timeNs();
        Transit kept = memory.keep(frame, !lossy || frame.marker != null);
        if (waiting.isEmpty() && busyNs(nowNs) == 0) {
            transmit(kept, nowNs);
            return;
        }
        waiting.add(kept);
        waitingBytes += wireBytes(kept);
        if (!lossy) {
            backpressure.onQueued(kept, waitingBytes);
        }
        awaitWire(nowNs);
    }

    /** The link has gone down. */
    void flush() {
        if (pace != null) {
            pace.clear();
        }
        lastSentNs = 0;
        while (!waiting.isEmpty()) {
            Transit frame = take();
            memory.free(frame);
            frame.timeNs = Transit.NOW;
            drop(
                    frame,
                    DropCause.LINK_DOWN,
                    () -> "link " + direction.link() + " went down while the frame waited for it");
        }
    }

    private boolean dropsForLackOfRoom(Transit frame) {
        long bufferBytes = direction.traits.bufferBytes();
        if (Objects.requireNonNull(pace).backlogBytes(frame.timeNs()) + waitingBytes + frame.length() > bufferBytes) {
            drop(
                    frame,
                    DropCause.BUFFER_OVERFLOW,
                    () -> "the buffer of " + bufferBytes + " bytes at " + direction.from() + " for link "
                            + direction.link() + " (" + Units.rate(direction.traits.bitsPerSecond()) + ") was full");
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

    private void awaitWire(long nowNs) {
        if (!awaitsWire && !waiting.isEmpty()) {
            awaitsWire = true;
            forwarder.events.at(nowNs + busyNs(nowNs), onWireFree);
        }
    }

    private void onWireFree(long nowNs) {
        awaitsWire = false;
        while (!waiting.isEmpty() && busyNs(nowNs) == 0) {
            transmit(take(), nowNs);
        }
        awaitWire(nowNs);
    }

    private Transit take() {
        Transit frame = waiting.remove();
        waitingBytes -= wireBytes(frame);
        if (waitingBytes <= Backpressure.FULL_BYTES / 2) {
            backpressure.release();
        }
        return frame;
    }

    private void transmit(Transit frame, long nowNs) {
        frame.timeNs = nowNs;
        forwarder.show(direction, frame);
        MarkerTrip marker = frame.marker;
        lastSentNs = pace == null || marker != null
                ? Math.max(lastSentNs, nowNs)
                : pace.send(nowNs, frame.linkLayer() == LinkLayer.ETHERNET, frame.length());
        long latencyNs = marker != null && marker.skipsLatency ? 0 : direction.traits.latencyNs();
        int outages = direction.link().outages();
        forwarder.events.at(lastSentNs + latencyNs, dueNs -> land(frame, outages, dueNs));
    }

    private void land(Transit frame, int outagesBefore, long nowNs) {
        memory.free(frame);
        frame.timeNs = nowNs;
        FabricLink link = direction.link();
        if (link.outages() == outagesBefore) {
            forwarder.arrive(direction, frame);
        } else {
            forwarder.drops.drop(
                    direction,
                    frame,
                    true,
                    DropCause.LINK_DOWN,
                    () -> "link " + link + " went down while the frame was on it");
        }
    }

    private void drop(Transit frame, DropCause cause, Supplier<String> message) {
        forwarder.drops.drop(direction, frame, false, cause, message);
    }

    private long busyNs(long nowNs) {
        return pace == null ? 0 : pace.backlogNs(nowNs);
    }

    private static int wireBytes(Transit frame) {
        return frame.marker != null ? 0 : Pace.wireBytes(frame.linkLayer() == LinkLayer.ETHERNET, frame.length());
    }
}
