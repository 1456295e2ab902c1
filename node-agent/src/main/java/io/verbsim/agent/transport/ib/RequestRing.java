package io.verbsim.agent.transport.ib;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The requests that an RC requester has fetched and not completed, oldest first. */
final class RequestRing {
    /** The instances that the QPs of a port reuse, so that an idle QP keeps none, however deep it once ran. */
    static final class Pool {
        private static final int CROWDED = 4096;

        private final Deque<Request> spare = new ArrayDeque<>();
        private int inUse;
    }

    private static final int KEPT_SLOTS = 128;

    private final Pool pool;
    private @Nullable Request[] slots = new Request[1];
    private int head;
    private int size;

    RequestRing(Pool pool) {
        this.pool = pool;
    }

    int size() {
        return size;
    }

    Request get(int position) {
        return Objects.requireNonNull(slots[slot(position)]);
    }

    /** The send window bounds the requests that have packets. This bounds those that have none, such as binds. */
    boolean mayGrow() {
        return size == 0 || pool.inUse < Pool.CROWDED || get(size - 1).endPsn > get(size - 1).firstPsn;
    }

    /** The instance that {@link #add} will put at the end. */
    Request spare() {
        if (pool.spare.isEmpty()) {
            pool.spare.push(new Request());
        }
        return pool.spare.element();
    }

    void add() {
        if (size == slots.length) {
            resize(2 * size);
        }
        slots[slot(size++)] = pool.spare.pop();
        pool.inUse++;
    }

    /** The result stays valid until a QP of the port next calls {@link #spare}. */
    Request remove() {
        Request oldest = get(0);
        slots[head] = null;
        head = slot(1);
        pool.inUse--;
        if (pool.spare.size() < Pool.CROWDED) {
            pool.spare.push(oldest);
        }
        if (--size == 0 && slots.length > KEPT_SLOTS) {
            resize(KEPT_SLOTS);
        }
        return oldest;
    }

    void clear() {
        while (size > 0) {
            remove();
        }
    }

    private int slot(int position) {
        return (head + position) & (slots.length - 1);
    }

    private void resize(int length) {
        @Nullable Request[] resized = new Request[length];
        for (int position = 0; position < size; position++) {
            resized[position] = get(position);
        }
        slots = resized;
        head = 0;
    }
}
