package io.verbsim.agent.memory;

import com.google.common.primitives.Ints;
import io.verbsim.runtime.incident.Refused;
import java.util.concurrent.atomic.AtomicLong;

/**
 * What one context may keep on the JVM's heap. The contexts of all the nodes in a JVM draw on one {@link Budget}. Each
 * may take three quarters of what the others have left, so that a context which is refused leaves room for the next.
 */
public final class HeapShare {
    /** The part of a heap that is for objects. The nodes that share it have a thread each. */
    public static final class Budget {
        /** The rest is for calls, frames and the collector. */
        public static final Budget OF_JVM = new Budget(Runtime.getRuntime().maxMemory() / 5 * 2);

        private final long limit;
        private final AtomicLong used = new AtomicLong();

        public Budget(long limit) {
            this.limit = limit;
        }

        /** How many objects of this size a context that is alone can have, beside the few that they need. */
        public int fits(long bytes) {
            return Ints.saturatedCast(shareOf(limit) / 16 * 15 / bytes);
        }
    }

    private final Budget budget;
    private long used;
    private boolean closed;

    public HeapShare(Budget budget) {
        this.budget = budget;
    }

    /** Throws {@link Refused} with ENOMEM if the share is used up. */
    public void take(long bytes, String kind) {
        long others = budget.used.get() - used;
        if (used + bytes > shareOf(budget.limit - others)) {
            throw Refused.noMemory(
                    MemoryCause.HEAP_FULL,
                    "the agent's Java heap has no room for another %s: of the %d KiB for objects, this context has %d"
                            + " and others have %d; raise the agent's -Xmx",
                    kind,
                    budget.limit >> 10,
                    used >> 10,
                    others >> 10);
        }
        add(bytes);
    }

    /** For what existing objects need in order to work. It may pass the share, but not the budget. */
    public boolean borrow(long bytes) {
        boolean fits = budget.used.get() + bytes <= budget.limit;
        add(fits ? bytes : 0);
        return fits;
    }

    /** For what cannot be refused, and has a limit of its own. */
    public void takeOver(long bytes) {
        add(bytes);
    }

    public void give(long bytes) {
        add(-bytes);
    }

    /** Gives back everything. */
    public void close() {
        give(used);
        closed = true;
    }

    private void add(long bytes) {
        if (!closed) {
            used += bytes;
            budget.used.addAndGet(bytes);
        }
    }

    private static long shareOf(long bytes) {
        return bytes / 4 * 3;
    }
}
