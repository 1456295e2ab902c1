package io.verbsim.fabric.forwarding;

import io.verbsim.fabric.topology.Queueing;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The frames of one priority that wait for one direction of a link, and whether the far end lets them go. */
public final class Lane {
    private final EgressPort port;
    final Direction direction;
    final int priority;

    /** The ends of its queue, which the frames themselves link. */
    @Nullable
    Transit first;

    private @Nullable Transit last;

    /** The far end's account of this lane. Null if no flow control protects it. */
    final @Nullable Ingress ingress;

    /** The same, if it is InfiniBand's. */
    final @Nullable Credits credits;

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

    /** Keeps the compiler from dropping the reads that bring the next frame into the cache. */
    @SuppressWarnings("unused")
    private int fetched;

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
        credits = ingress instanceof Credits granted ? granted : null;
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

    boolean isEmpty() {
        return first == null;
    }

    Stream<Transit> frames() {
        return Stream.iterate(first, Objects::nonNull, frame -> frame.behind);
    }

    void add(Transit frame) {
        if (last == null) {
            first = frame;
        } else {
            last.behind = frame;
        }
        last = frame;
    }

    Transit remove() {
        Transit frame = Objects.requireNonNull(first);
        first = frame.behind;
        frame.behind = null;
        if (first == null) {
            last = null;
        } else {
            fetched = first.touch();
        }
        return frame;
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
