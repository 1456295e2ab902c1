package io.verbsim.fabric.forwarding;

import io.verbsim.runtime.time.Timetable;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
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

    /** Of the last few flows: its number and when it was last seen, and its two hosts. Every frame looks through them, so they lie side by side. */
    private final long[] flowsAndTimes = new long[2 * FLOWS_REMEMBERED];

    private final @Nullable Station[] ends = new Station[2 * FLOWS_REMEMBERED];

    /** The queue that held most of its frames when it last had to stop the lane. */
    @Nullable
    Lane culprit;

    /** At a host: the fault that last made it stop the lane. */
    @Nullable
    SlowReceiver slowedBy;

    private long blamedNs = -BLAME_EVERY_NS;
    private int oldestSighting;

    /** A bit at the place of each flow of which only acknowledges and CNPs have been seen. */
    private int onlyAnswers;

    record Sighting(Station from, Station to, long flow, long timeNs, boolean onlyAnswers) {}

    Ingress(Lane lane) {
        this.lane = lane;
        events = lane.direction.forwarder.events;
    }

    /** Whether the lane's first frame may go onto the link, in which case it does. If not, the lane has been stopped. */
    boolean lets(Transit frame, long nowNs) {
        return true;
    }

    /** The frame has come to the far end, and has been parked there, passed on or dropped. */
    void onLanded(Transit frame, long nowNs) {}

    /** The frame has to wait at the far end. Returns false if there is no room, and it must be dropped. */
    abstract boolean park(Transit frame, long nowNs);

    /** A frame that was parked has gone on, or has been dropped. */
    abstract void release(Transit frame, long nowNs);

    final void remember(Transit frame, long nowNs) {
        Station to = frame.destination;
        if (to == null) {
            return;
        }
        for (int at = 0; at < ends.length; at += 2) {
            if (flowsAndTimes[at] == frame.flow
                    && (frame.flow != 0 || (ends[at + 1] == to && ends[at] == frame.origin().host))) {
                flowsAndTimes[at + 1] = nowNs;
                if ((onlyAnswers & (1 << at)) != 0 && !lane.direction.forwarder.isAnswer(frame)) {
                    onlyAnswers &= ~(1 << at);
                }
                return;
            }
        }
        flowsAndTimes[oldestSighting] = frame.flow;
        flowsAndTimes[oldestSighting + 1] = nowNs;
        ends[oldestSighting] = frame.origin().host;
        ends[oldestSighting + 1] = to;
        onlyAnswers = (onlyAnswers & ~(1 << oldestSighting))
                | (lane.direction.forwarder.isAnswer(frame) ? 1 << oldestSighting : 0);
        oldestSighting = (oldestSighting + 2) % ends.length;
    }

    final Stream<Sighting> sightings() {
        return IntStream.iterate(0, at -> at < ends.length && ends[at] != null, at -> at + 2)
                .mapToObj(at -> new Sighting(
                        Objects.requireNonNull(ends[at]),
                        Objects.requireNonNull(ends[at + 1]),
                        flowsAndTimes[at],
                        flowsAndTimes[at + 1],
                        (onlyAnswers & (1 << at)) != 0));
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
