package io.verbsim.sdk;

import io.verbsim.sdk.internal.TimeBase;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Things that arrive in order and are taken once: completions, events or connection requests. Any number of threads may
 * take from one inbox, and a wait blocks no other call. {@link Context#select} waits on several at once.
 *
 * <p>A {@code poll} returns what there is, which may be nothing; an {@code await} returns what was asked for or throws.
 * Either one, on finding too little, throws the {@link RefusedException} of an earlier {@code submit} or the {@link
 * UnavailableException} of a lost context, so what arrived before the loss can still be taken. In virtual time a wait
 * or an empty poll lets time advance.
 *
 * @param <T> what arrives
 */
public sealed class Inbox<T> permits CompletionQueue, Listener {
    final Session session;
    /** Guarded by the session's monitor, as is all mutable state here. */
    final Deque<T> items = new ArrayDeque<>();

    private final String item;
    private @Nullable String closedOwner;
    private long missed;

    Inbox(Session session, String item) {
        this.session = session;
        this.item = item;
    }

    /** Takes all that has arrived, without waiting. */
    public final List<T> poll() {
        return poll(Integer.MAX_VALUE);
    }

    /** Takes up to {@code max}, without waiting. */
    public final List<T> poll(int max) {
        return poll(max, Duration.ZERO);
    }

    /** Takes up to {@code max} as soon as there is one. The list is empty if the time runs out. */
    public final List<T> poll(int max, Duration timeout) {
        Values.within("number to poll", max, 1, Integer.MAX_VALUE);
        return Objects.requireNonNullElse(take(1, max, TimeBase.timeoutNs(timeout)), List.of());
    }

    /** Takes the next one, however long it takes to arrive. */
    public final T await() {
        return Objects.requireNonNull(take(1, 1, TimeBase.FOREVER)).get(0);
    }

    /**
     * Takes the next one.
     *
     * @throws WaitTimeoutException if none arrives in time
     */
    public final T await(Duration timeout) {
        return await(1, timeout).get(0);
    }

    /**
     * Takes the next {@code count} together, once all are there. A CQ must be large enough to hold them.
     *
     * @throws WaitTimeoutException if they do not arrive in time, in which case none is taken
     */
    public final List<T> await(int count, Duration timeout) {
        Values.within("number to await", count, 1, mostHeld());
        List<T> taken = take(count, count, TimeBase.timeoutNs(timeout));
        if (taken != null) {
            return taken;
        }
        synchronized (session.monitor) {
            String some = count == 1 ? "" : " " + items.size() + " had arrived.";
            throw new WaitTimeoutException(WaitTimeoutException.sentence(awaited(count), timeout) + some + hint());
        }
    }

    /**
     * How many have been dropped so far, oldest first, because this inbox was full. Only {@link Context#asyncEvents}
     * drops any; for every other inbox this is 0.
     */
    public final long missed() {
        synchronized (session.monitor) {
            return missed;
        }
    }

    final void dropOldest() {
        items.remove();
        missed++;
    }

    private @Nullable List<T> take(int least, int most, long timeoutNs) {
        return session.await(() -> ready(least), () -> remove(most), timeoutNs, () -> awaited(least));
    }

    /** A closed inbox is ready, so that its waiters wake and learn of it. */
    final boolean ready(int least) {
        return items.size() >= least || closedOwner != null;
    }

    final void checkOpen() {
        if (closedOwner != null) {
            throw new IllegalStateException(closedOwner + " is closed.");
        }
    }

    private List<T> remove(int most) {
        checkOpen();
        int count = Math.min(most, items.size());
        List<T> taken = new ArrayList<>(count);
        for (int i = 0; i < count; i++) {
            taken.add(items.remove());
        }
        onTaken(taken.get(count - 1));
        return taken;
    }

    final void shut(Handle owner) {
        closedOwner = owner.toString();
        items.clear();
    }

    final String awaited(int count) {
        return (count == 1 ? "" : count + " times ") + item + " on " + session.node;
    }

    int mostHeld() {
        return Integer.MAX_VALUE;
    }

    void onTaken(T last) {}

    /** What may explain a timeout. */
    String hint() {
        return "";
    }
}
