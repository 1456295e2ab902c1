package io.verbsim.agent.uverbs;

import io.verbsim.agent.memory.Translation;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * The memory that a program's regions hold. Nothing can pin it from outside, so the library says when the program is about
 * to lose pages, and the regions then lead to {@link OldPages}. On a card too they would keep the old pages.
 */
final class Pins {
    /** Hears that one more or one less region holds the pages of a range. */
    interface Counter {
        void count(long start, long end, int change);
    }

    /** Some of a region's bytes, at an address of the program or of its old pages. */
    private record Extent(long offset, long length, long address) {
        long end() {
            return address + length;
        }

        boolean inProgram() {
            return !OldPages.covers(address);
        }
    }

    /** An extent that lies in the program. Those of about one length are kept together, so that a search can be bounded. */
    private record Entry(int lengthBits, long address, long serial, Pin pin, long offset) {}

    private static final Comparator<Entry> ORDER = Comparator.comparingInt(Entry::lengthBits)
            .thenComparingLong(Entry::address)
            .thenComparingLong(Entry::serial)
            .thenComparingLong(Entry::offset);

    private final NavigableSet<Entry> entries = new TreeSet<>(ORDER);
    private final OldPages oldPages;
    private final Counter counter;
    private long made;

    Pins(OldPages oldPages, Counter counter) {
        this.oldPages = oldPages;
        this.counter = counter;
    }

    Translation hold(long address, long length) {
        Pin pin = new Pin(++made, address);
        if (length > 0) {
            pin.add(new Extent(0, length, address));
            counter.count(address, address + length, 1);
        }
        return pin;
    }

    /**
     * Makes the regions that hold any of these pages lead to the same bytes from another address on. The library forgets
     * its counts of the pages by itself.
     */
    void redirect(long start, long end, long target) {
        for (Entry entry : overlapping(start, end)) {
            Pin pin = entry.pin;
            Extent whole = pin.remove(entry.offset);
            long from = Math.max(start, whole.address);
            long to = Math.min(end, whole.end());
            Extent moved = new Extent(whole.offset + from - whole.address, to - from, target + from - start);
            pin.add(new Extent(whole.offset, from - whole.address, whole.address));
            pin.add(moved);
            pin.add(new Extent(moved.offset + moved.length, whole.end() - to, to));
            if (moved.inProgram()) {
                counter.count(moved.address, moved.end(), 1);
            }
        }
    }

    private List<Entry> overlapping(long start, long end) {
        List<Entry> found = new ArrayList<>();
        Pin any = new Pin(0, 0);
        for (int bits = 1; bits < Long.SIZE - 1; bits++) {
            entries.subSet(new Entry(bits, start - (1L << bits), 0, any, 0), new Entry(bits, end, 0, any, 0)).stream()
                    .filter(entry -> entry.pin.extentAt(entry.offset).end() > start)
                    .forEach(found::add);
        }
        return found;
    }

    private final class Pin implements Translation {
        private final long serial;
        private final long start;

        /** By offset. Nearly always there is one. */
        private final NavigableMap<Long, Extent> extents = new TreeMap<>();

        /** Whether all of it is where it was registered. */
        private boolean intact = true;

        Pin(long serial, long start) {
            this.serial = serial;
            this.start = start;
        }

        @Override
        public long address(long offset) {
            if (intact) {
                return start + offset;
            }
            Extent extent = extentAt(offset);
            return extent.address + offset - extent.offset;
        }

        @Override
        public long contiguous(long offset) {
            if (intact) {
                return Long.MAX_VALUE;
            }
            Extent extent = extentAt(offset);
            return extent.offset + extent.length - offset;
        }

        @Override
        public void release() {
            while (!extents.isEmpty()) {
                Extent extent = remove(extents.firstKey());
                if (extent.inProgram()) {
                    counter.count(extent.address, extent.end(), -1);
                }
            }
        }

        Extent extentAt(long offset) {
            return Objects.requireNonNull(extents.floorEntry(offset)).getValue();
        }

        void add(Extent extent) {
            if (extent.length == 0) {
                return;
            }
            extents.put(extent.offset, extent);
            if (extent.inProgram()) {
                entries.add(entryOf(extent));
            } else {
                oldPages.retain(extent.address);
            }
        }

        Extent remove(long offset) {
            Extent extent = Objects.requireNonNull(extents.remove(offset));
            intact = false;
            if (extent.inProgram()) {
                entries.remove(entryOf(extent));
            } else {
                oldPages.release(extent.address);
            }
            return extent;
        }

        private Entry entryOf(Extent extent) {
            return new Entry(
                    Long.SIZE - Long.numberOfLeadingZeros(extent.length), extent.address, serial, this, extent.offset);
        }
    }
}
