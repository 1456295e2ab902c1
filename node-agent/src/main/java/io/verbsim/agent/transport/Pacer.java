package io.verbsim.agent.transport;

import io.verbsim.runtime.link.Pace;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.runtime.time.Timer;
import org.jspecify.annotations.Nullable;

/** Holds a port to the rate of its link, so that what the link cannot take yet stays in the work queues. */
public final class Pacer {
    /** How much of a link's time a sender may book before the others, and their ACKs, get a turn. */
    private static final long TURN_NS = 100_000;

    private final Scheduler scheduler;
    private final Timer timer;

    /** How far a live port runs ahead of its link, which must not fall idle because a timer is late. */
    private final long leadNs;

    private @Nullable Pace pace;
    private long turnNs = TURN_NS;

    /** Copies of what the pace and the timer say, which every packet asks for. */
    private long freeNs;

    private boolean waiting;

    Pacer(Scheduler scheduler, Runnable onReady) {
        this.scheduler = scheduler;
        timer = new Timer(scheduler, () -> {
            waiting = false;
            onReady.run();
        });
        leadNs = 2 * scheduler.resolutionNs();
    }

    /** Zero for no limit. */
    void rate(long bitsPerSecond, boolean packetByPacket) {
        timer.stop();
        waiting = false;
        freeNs = 0;
        turnNs = packetByPacket ? 0 : TURN_NS;
        pace = bitsPerSecond == 0 ? null : new Pace(bitsPerSecond);
    }

    void onSent(boolean ethernet, int length) {
        if (pace != null) {
            pace.send(scheduler.nowNs(), ethernet, length);
            freeNs = pace.backlogNs(0);
        }
    }

    /** Whether the link wants more. If not, the callback follows when it does. */
    boolean ready() {
        long waitNs = backlogNs() - 2 * leadNs;
        if (waitNs > 0 && !waiting) {
            waiting = true;
            timer.start(waitNs + leadNs);
        }
        return waitNs <= 0;
    }

    /** Whether the link is so slow that a sender should end its turn early. */
    public boolean turnIsOver() {
        return backlogNs() > 2 * leadNs + turnNs;
    }

    /** Whether the callback is to come. */
    boolean isWaiting() {
        return waiting;
    }

    /** How far a sender may run ahead of its rate, since its timer may be late. */
    public long leadNs() {
        return leadNs;
    }

    /** How long the frames already sent will keep the link busy. */
    public long backlogNs() {
        return freeNs == 0 ? 0 : Math.max(0, freeNs - scheduler.nowNs());
    }
}
