package io.verbsim.agent.device;

import io.verbsim.v1.RingRecord;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * A driver's two places in a CQ ring: the consumer index, and ahead of it the next entry to peek at. Tests and actions
 * that it is given look at the entry that it has just loaded.
 */
public final class CqCursor {
    /** A device's ring, reached through one working copy of an entry. */
    public interface Entries {
        /** Whether the adapter has written the entry at an index. */
        boolean isValid(int index);

        void load(int index);

        /** Makes the working copy the valid entry at an index. */
        void store(int index);

        /** Tells the adapter that the slots before an index are free. */
        void onConsumed(int consumer);
    }

    private final Entries entries;
    private int consumer;
    /** How many entries from the consumer index on have been peeked at. */
    private int peeked;

    /** The consumer index after the latest removal, which leaves the slots that it frees as they were. */
    private int cleanedTo;

    public CqCursor(Entries entries, int consumer) {
        this.entries = entries;
        this.consumer = consumer;
    }

    public int consumer() {
        return consumer;
    }

    /** Loads the first entry not yet peeked at, or returns false. */
    public boolean loadNext() {
        return loadIfValid(consumer + peeked);
    }

    /** That entry has now been peeked at. */
    public void advance() {
        peeked++;
    }

    /** Removes that entry instead. */
    public void dropNext() {
        int stray = consumer + peeked;
        remove(stray + 1, index -> index == stray);
    }

    /** Frees the oldest entries peeked at, running the action for each. */
    public void consume(int count, Runnable action) {
        Objects.checkFromIndexSize(0, count, peeked);
        for (int done = 0; done < count; done++) {
            entries.load(consumer++);
            action.run();
        }
        peeked -= count;
        entries.onConsumed(consumer);
    }

    /** Counts among the entries that have not been consumed. */
    public int count(BooleanSupplier test) {
        int count = 0;
        for (int index = consumer; loadIfValid(index); index++) {
            count += test.getAsBoolean() ? 1 : 0;
        }
        return count;
    }

    public void removeIf(BooleanSupplier doomed) {
        remove(producer(), index -> doomed.getAsBoolean());
    }

    /** The function shows the entry that has just been loaded from an index, or returns null if it is not wanted. */
    public RingRecord dump(Ring ring, int limit, IntFunction<@Nullable EntryDump> show) {
        return new RingDump("CQ", ring, producer(), limit)
                .consumer(consumer)
                .walk(index -> {
                    entries.load(index);
                    EntryDump entry = show.apply(index);
                    if (entry != null && Integer.compareUnsigned(cleanedTo - 1 - index, ring.slots()) < 0) {
                        entry.note("A QP's entries were removed since, so this may be one of them or a stale copy.");
                    }
                    return entry == null ? null : entry.outstanding(index - consumer >= 0);
                })
                .build();
    }

    private int producer() {
        int end = consumer + peeked;
        while (entries.isValid(end)) {
            end++;
        }
        return end;
    }

    /** The adapter's end of the ring cannot move, so older entries slide forward over the gaps. */
    private void remove(int end, IntPredicate doomed) {
        int removed = 0;
        for (int offset = end - consumer - 1; offset >= 0; offset--) {
            int index = consumer + offset;
            entries.load(index);
            if (doomed.test(index)) {
                removed++;
                peeked -= offset < peeked ? 1 : 0;
            } else if (removed > 0) {
                entries.store(index + removed);
            }
        }
        if (removed > 0) {
            consumer += removed;
            cleanedTo = consumer;
            entries.onConsumed(consumer);
        }
    }

    private boolean loadIfValid(int index) {
        boolean valid = entries.isValid(index);
        if (valid) {
            entries.load(index);
        }
        return valid;
    }
}
