package io.verbsim.fabric.forwarding;

import io.verbsim.fabric.topology.LinkTraits;
import io.verbsim.wire.Frame;
import io.verbsim.wire.PauseFrame;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Priority flow control of one lane: the receiver's thresholds, the frames that it sends back, and the sender's timer. */
final class Pfc extends Ingress {
    /** XON comes so far below the threshold of XOFF. */
    private static final long RESUME_BYTES = 3072;

    /** What a card holds before it pauses its link. */
    private static final long HOST_BYTES = 256 << 10;

    /** After an XOFF, besides what is on the cable: the frame that caused it, one that it waits behind, one that the sender has begun, and one to spare. */
    private static final int FRAMES_IN_HEADROOM = 4;

    private static final double HOST_PORT_ALPHA = 1.0 / 8;

    private final @Nullable SharedBuffer buffer;
    private final long givenHeadroom;
    private final long givenBuffer;
    private final double alpha;
    private final long pauseNs;
    private long heldBytes;
    private long headroomBytes;

    private boolean asksForPause;
    private boolean storming;
    private long askedNs;
    private boolean repeatDue;

    private long pausedUntilNs;
    private boolean expiryDue;

    Pfc(Lane lane) {
        super(lane);
        LinkTraits traits = lane.direction.traits;
        givenHeadroom = traits.queueing().headroomBytes();
        givenBuffer = traits.bufferBytes();
        buffer = lane.direction.to().buffer;
        // A faster port carries the traffic of several hosts, so its share doubles with each doubling of the rate.
        alpha = Math.min(
                1,
                HOST_PORT_ALPHA
                        * (double) Long.highestOneBit(
                                Math.max(1, traits.bitsPerSecond() / lane.direction.forwarder.hostBitsPerSecond)));
        pauseNs = PauseFrame.nanoseconds(PauseFrame.LONGEST, traits.bitsPerSecond());
    }

    /** What a port sets aside for the frames that come after its XOFF. */
    static long headroom(LinkTraits traits) {
        long given = traits.queueing().headroomBytes();
        double onCable = 2.0 * (double) traits.latencyNs() * (double) traits.bitsPerSecond() / (Byte.SIZE * 1e9);
        return given != 0
                ? given
                : (long) onCable + FRAMES_IN_HEADROOM * (long) (traits.mtuOrLargest() + Frame.MAX_OVERHEAD);
    }

    /** The default headroom is enough by its making, so only one that the file has chosen can overflow. */
    @Override
    boolean park(Transit frame, long nowNs) {
        int length = frame.length();
        if (shared(heldBytes + length) <= Math.max(0, threshold())) {
            hold(length);
        } else if (givenHeadroom != 0 && headroomBytes + length > givenHeadroom) {
            update(true, nowNs);
            return false;
        } else {
            headroomBytes += length;
        }
        if (headroomBytes > 0) {
            update(true, nowNs);
        }
        return true;
    }

    @Override
    void release(Transit frame, long nowNs) {
        long fromHeadroom = Math.min(headroomBytes, frame.length());
        headroomBytes -= fromHeadroom;
        hold(fromHeadroom - frame.length());
        resumeIfDrained(nowNs);
    }

    /** A host pauses whatever it holds, or stops doing so. */
    void storm(boolean on, long nowNs) {
        storming = on;
        if (on) {
            update(true, nowNs);
        } else {
            resumeIfDrained(nowNs);
        }
    }

    private void resumeIfDrained(long nowNs) {
        if (asksForPause
                && !storming
                && headroomBytes == 0
                && (shared(heldBytes) == 0 || shared(heldBytes) + RESUME_BYTES <= threshold())) {
            update(false, nowNs);
        }
    }

    private void hold(long change) {
        if (buffer != null) {
            buffer.usedBytes += shared(heldBytes + change) - shared(heldBytes);
        }
        heldBytes += change;
    }

    private static long shared(long bytes) {
        return Math.max(0, bytes - SharedBuffer.RESERVED_BYTES);
    }

    private long threshold() {
        return givenBuffer != 0 ? givenBuffer : buffer == null ? HOST_BYTES : buffer.threshold(alpha);
    }

    private void update(boolean pause, long nowNs) {
        if (pause != asksForPause) {
            asksForPause = pause;
            if (pause) {
                onFull(nowNs);
            }
            send(nowNs);
        }
    }

    /** An XOFF is repeated when half of its time has passed. A link that is down loses the frame. */
    private void send(long nowNs) {
        int quanta = asksForPause ? PauseFrame.LONGEST : 0;
        FabricLink link = lane.direction.link();
        int outages = link.outages();
        askedNs = nowNs;
        if (link.isUp()) {
            long arrivalNs =
                    Objects.requireNonNull(lane.direction.reverse().port).sendPause(lane.priority, quanta, nowNs);
            events.at(arrivalNs, dueNs -> {
                if (link.outages() == outages) {
                    onArrived(quanta, dueNs);
                }
            });
        }
        awaitRepeat();
    }

    private void awaitRepeat() {
        if (asksForPause && !repeatDue) {
            repeatDue = true;
            events.at(askedNs + pauseNs / 2, nowNs -> {
                repeatDue = false;
                if (asksForPause && nowNs >= askedNs + pauseNs / 2) {
                    send(nowNs);
                } else {
                    awaitRepeat();
                }
            });
        }
    }

    private void onArrived(int quanta, long nowNs) {
        lane.pauseFrames++;
        AgentLink host = lane.direction.from().agentLink;
        if (host != null) {
            host.pause(lane.direction.reverse(), lane.priority, quanta);
        }
        if (quanta == 0) {
            lane.resume(nowNs);
        } else {
            pausedUntilNs = nowNs + pauseNs;
            lane.stop(nowNs);
            awaitExpiry();
        }
    }

    private void awaitExpiry() {
        if (lane.stopped && !expiryDue) {
            expiryDue = true;
            events.at(pausedUntilNs, nowNs -> {
                expiryDue = false;
                if (nowNs >= pausedUntilNs) {
                    lane.resume(nowNs);
                } else {
                    awaitExpiry();
                }
            });
        }
    }
}
