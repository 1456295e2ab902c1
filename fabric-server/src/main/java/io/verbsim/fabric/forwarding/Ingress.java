package io.verbsim.fabric.forwarding;

import io.verbsim.runtime.time.Timetable;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The receiving end's account of one lane. A frame counts against the lane that it came by for as long as it waits in
 * the switch, and the account stops that lane before the switch would have to drop.
 */
abstract sealed class Ingress permits Pfc, Credits {
    private static final int FLOWS_REMEMBERED = 8;

    /** Looking through a switch's frames is too much work for each pause. */
    private static final long BLAME_EVERY_NS = TimeUnit.MILLISECONDS.toNanos(10);

    final Lane lane;
    final Timetable events;

    private final @Nullable Hop[] latestFlows = new Hop[FLOWS_REMEMBERED];

    /** The queue that held most of its frames when it last had to stop the lane. */
    @Nullable
    Lane culprit;

    /** At a host: the fault that last made it stop the lane. */
    @Nullable
    SlowReceiver slowedBy;

    private long blamedNs = -BLAME_EVERY_NS;
    private int oldestFlow;

    Ingress(Lane lane) {
        this.lane = lane;
        events = lane.direction.forwarder.events;
    }

    /** The frame has come to the far end, and has been parked there, passed on or dropped. */
    void onLanded(Transit frame, long nowNs) {}

    /** The frame has to wait at the far end. Returns false if there is no room, and it must be dropped. */
    abstract boolean park(Transit frame, long nowNs);

    /** A frame that was parked has gone on, or has been dropped. */
    abstract void release(Transit frame, long nowNs);

    final void remember(Hop hop, long nowNs, boolean onlyAnswers) {
        hop.seenNs = nowNs;
        hop.onlyAnswers = onlyAnswers;
        if (!hop.remembered) {
            enter(hop);
        }
    }

    /** A flow that its sender's link has forgotten comes back with new hops, which take the places of the old. */
    private void enter(Hop hop) {
        hop.remembered = true;
        for (int at = 0; at < latestFlows.length; at++) {
            Hop known = latestFlows[at];
            if (known != null && known.carries(hop.source, hop.destination, hop.flow, hop.priority)) {
                hop.onlyAnswers &= known.onlyAnswers;
                known.remembered = false;
                latestFlows[at] = hop;
                return;
            }
        }
        Hop oldest = latestFlows[oldestFlow];
        if (oldest != null) {
            oldest.remembered = false;
        }
        latestFlows[oldestFlow] = hop;
        oldestFlow = (oldestFlow + 1) % latestFlows.length;
    }

    final Stream<Hop> latestFlows() {
        return Arrays.stream(latestFlows).filter(Objects::nonNull);
    }

    /** The lane is about to be stopped. */
    final void onFull(long nowNs) {
        if (nowNs - blamedNs >= BLAME_EVERY_NS) {
            blamedNs = nowNs;
            blame();
        }
    }

    /** If none of its frames waits now, the earlier culprit stays. */
    final void blame() {
        long most = 0;
        for (Direction exit : lane.direction.to().exits) {
            Lane queue = exit.port == null ? null : exit.port.findLane(lane.priority);
            long own = 0;
            for (Transit frame = queue == null ? null : queue.first; frame != null; frame = frame.behind) {
                own += frame.parkedBy == this ? frame.length() : 0;
            }
            if (own > most) {
                most = own;
                culprit = queue;
            }
        }
    }
}
