package io.verbsim.fabric.forwarding;

import io.verbsim.fabric.topology.Queueing;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** The frames of one priority that wait for one direction of a link, and whether the far end lets them go. */
public final class Lane {
    private final EgressPort port;
    final Direction direction;
    final int priority;
    final Deque<Transit> frames = new ArrayDeque<>(0);

    /** The far end's account of this lane. Null if no flow control protects it. */
    final @Nullable Ingress ingress;

    /** The lengths of its frames. */
    long bytes;

    boolean stopped;
    long stoppedSinceNs;
    long resumedNs;

    /** When the first of its pauses began that have followed each other closely up to the latest. */
    long troubledSinceNs;

    long droppingUntilNs;
    boolean watched;
    long pauseFrames;
    long stops;
    private long stoppedNs;

    Lane(EgressPort port, Direction direction, int priority) {
        this.port = port;
        this.direction = direction;
        this.priority = priority;
        Queueing queueing = direction.traits.queueing();
        ingress = switch (queueing.flowControl()) {
            case PFC -> (queueing.lossless() & 1 << priority) != 0 ? new Pfc(this) : null;
            case CREDITS -> new Credits(this);
            case NONE, UNMODELLED -> null;
        };
    }

    public int priority() {
        return priority;
    }

    /** The PFC frames that have come for it: XOFFs, their repeats, and XONs. */
    public long pauseFrames() {
        return pauseFrames;
    }

    /** How often it has gone from running to paused, or has run out of credits. */
    public long stops() {
        return stops;
    }

    public long stoppedNs(long nowNs) {
        return stoppedNs + (stopped ? Math.max(0, nowNs - stoppedSinceNs) : 0);
    }

    void stop(long nowNs) {
        if (!stopped) {
            stopped = true;
            troubledSinceNs = stops > 0 && nowNs - resumedNs <= PauseTrees.TOGETHER_NS ? troubledSinceNs : nowNs;
            stoppedSinceNs = nowNs;
            stops++;
            port().onStopped(this, nowNs);
        }
    }

    void resume(long nowNs) {
        if (stopped) {
            stoppedNs = stoppedNs(nowNs);
            stopped = false;
            resumedNs = nowNs;
            port().onResumed(this, nowNs);
        }
    }

    EgressPort port() {
        return port;
    }
}
