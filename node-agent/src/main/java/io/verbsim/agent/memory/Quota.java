package io.verbsim.agent.memory;

import io.verbsim.runtime.incident.Refused;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** A limit on allocated bytes, which may lie within a wider one. */
public final class Quota {
    private final String holder;
    private final long limit;
    private final @Nullable Quota parent;
    private final AtomicLong used = new AtomicLong();

    /** The holder is named in refusals. */
    public Quota(String holder, long limit, @Nullable Quota parent) {
        this.holder = holder;
        this.limit = limit;
        this.parent = parent;
    }

    /** Any thread may ask. */
    public long used() {
        return used.get();
    }

    void charge(long bytes) {
        if (bytes > limit - used()) {
            throw Refused.noMemory(
                    MemoryCause.MEMORY_QUOTA,
                    "%d more bytes would pass the %s's memory limit of %d, of which %d are in use",
                    bytes,
                    holder,
                    limit,
                    used());
        }
        if (parent != null) {
            parent.charge(bytes);
        }
        used.addAndGet(bytes);
    }

    void refund(long bytes) {
        used.addAndGet(-bytes);
        if (parent != null) {
            parent.refund(bytes);
        }
    }
}
