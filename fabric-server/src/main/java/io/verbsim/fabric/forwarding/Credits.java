package io.verbsim.fabric.forwarding;

import io.verbsim.runtime.link.Link;
import io.verbsim.wire.PauseFrame;

/**
 * InfiniBand's flow control of one virtual lane. A packet leaves only if the receiver has granted room for it, in blocks
 * of 64 bytes. The receiver grants the room again when the packet has gone on, and the word takes the link's latency.
 */
final class Credits extends Ingress {
    private static final int BLOCK_BYTES = 64;

    /** The 12-bit counters allow a grant of no more than 2048 blocks. */
    private static final long MOST_BYTES = 2048 * BLOCK_BYTES;

    /** A card sees its own credits. An agent does not, so it is paused once its port has this much that it cannot send. */
    private static final long AHEAD_BYTES = Link.MAX_FRAME_LENGTH;

    private final long granted;
    private long available;

    /** Room that is free again and not yet announced. A multicast packet is parked once for each exit, which makes it negative. */
    private long freed;

    private boolean agentPaused;

    Credits(Lane lane) {
        super(lane);
        long given = lane.direction.traits.bufferBytes();
        granted = (given == 0 ? MOST_BYTES : Math.min(given, MOST_BYTES)) / BLOCK_BYTES;
        available = granted;
    }

    /** Whether the lane's first frame may go onto the link, in which case it does. If not, the lane has been stopped. */
    boolean lets(Transit frame, long nowNs) {
        boolean enough = blocks(frame) <= available || available == granted;
        if (enough) {
            available -= blocks(frame);
        } else {
            onFull(nowNs);
            lane.stop(nowNs);
        }
        return enough;
    }

    /** The lane of a host has grown or shrunk. The pause of an agent runs out, so it is renewed with each frame that comes. */
    void pace(boolean grown, long nowNs) {
        boolean pause = lane.bytes > AHEAD_BYTES;
        AgentLink agent = lane.direction.from().agentLink;
        if (agent != null && (pause ? grown && lane.stopped : agentPaused)) {
            agentPaused = pause;
            events.at(
                    nowNs,
                    dueNs -> agent.pause(lane.direction.reverse(), lane.priority, pause ? PauseFrame.LONGEST : 0));
        }
    }

    @Override
    void onLanded(Transit frame, long nowNs) {
        release(frame, nowNs);
    }

    @Override
    boolean park(Transit frame, long nowNs) {
        freed -= blocks(frame);
        return true;
    }

    @Override
    void release(Transit frame, long nowNs) {
        freed += blocks(frame);
        long announced = freed;
        if (announced > 0) {
            freed = 0;
            events.at(nowNs + lane.direction.traits.latencyNs(), dueNs -> {
                available += announced;
                lane.resume(dueNs);
            });
        }
    }

    private static int blocks(Transit frame) {
        return (frame.length() + BLOCK_BYTES - 1) / BLOCK_BYTES;
    }
}
