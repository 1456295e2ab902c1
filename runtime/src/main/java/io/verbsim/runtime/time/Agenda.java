package io.verbsim.runtime.time;

import java.util.Arrays;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What is due, soonest first, and in the order of adding among equals. It is a heap of four children to a parent, whose entries know their places. */
public final class Agenda<E extends Agenda.Entry> {
    private static final int CHILDREN = 4;
    private static final int NOWHERE = -1;

    /** It can be in one agenda at a time. */
    public static class Entry {
        private long dueNs;
        private long number;
        private int place = NOWHERE;

        public final long dueNs() {
            return dueNs;
        }
    }

    private @Nullable Entry[] entries = new Entry[16];

    /** The entries' times once more, side by side, since comparing them is most of the work. */
    private long[] times = new long[16];

    private int size;
    private long added;

    public boolean isEmpty() {
        return size == 0;
    }

    public void add(E entry, long dueNs) {
        ((Entry) entry).number = added++;
        insert(entry, dueNs);
    }

    /** It keeps its rank among the entries that are due at the new time. */
    public void postpone(E entry, long dueNs) {
        remove(entry);
        insert(entry, dueNs);
    }

    public E first() {
        return at(0);
    }

    /** Does nothing if it is not there. */
    public void remove(Entry entry) {
        int place = entry.place;
        if (place == NOWHERE) {
            return;
        }
        entry.place = NOWHERE;
        Entry last = at(--size);
        entries[size] = null;
        if (place < size) {
            put(last, rise(last, sink(last, place)));
        }
    }

    public void removeIf(Predicate<E> doomed) {
        IntStream.range(0, size).mapToObj(this::at).filter(doomed).toList().forEach(this::remove);
    }

    private void insert(Entry entry, long dueNs) {
        if (size == entries.length) {
            entries = Arrays.copyOf(entries, 2 * size);
            times = Arrays.copyOf(times, 2 * size);
        }
        entry.dueNs = dueNs;
        put(entry, rise(entry, size++));
    }

    /** Moves parents down into the hole for as long as they come after the entry, and returns where the hole is then. */
    private int rise(Entry entry, int hole) {
        while (hole > 0) {
            int parent = (hole - 1) / CHILDREN;
            if (isBefore(parent, entry)) {
                break;
            }
            put(at(parent), hole);
            hole = parent;
        }
        return hole;
    }

    private int sink(Entry entry, int hole) {
        for (int child; (child = CHILDREN * hole + 1) < size; ) {
            int soonest = child;
            for (int other = child + 1; other < Math.min(size, child + CHILDREN); other++) {
                if (times[other] < times[soonest] || (times[other] == times[soonest] && isBefore(other, at(soonest)))) {
                    soonest = other;
                }
            }
            if (!isBefore(soonest, entry)) {
                break;
            }
            put(at(soonest), hole);
            hole = soonest;
        }
        return hole;
    }

    private boolean isBefore(int place, Entry entry) {
        return times[place] != entry.dueNs ? times[place] < entry.dueNs : ((Entry) at(place)).number < entry.number;
    }

    private void put(Entry entry, int place) {
        entries[place] = entry;
        times[place] = entry.dueNs;
        entry.place = place;
    }

    @SuppressWarnings("unchecked") // Only entries of that type are added.
    private E at(int place) {
        return (E) Objects.requireNonNull(entries[place]);
    }
}
