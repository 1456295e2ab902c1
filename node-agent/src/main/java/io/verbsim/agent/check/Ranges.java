package io.verbsim.agent.check;

import com.google.common.collect.ComparisonChain;
import io.verbsim.runtime.incident.Words;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/** Ranges of memory and the requests that use them. Many requests may use the same range, and then cost a search no more than one. */
final class Ranges {
    /** Ranges of about one length are kept together, so that a search for overlaps can be bounded. */
    private record Place(int lengthBits, long start, long end) implements Comparable<Place> {
        @Override
        public int compareTo(Place other) {
            return ComparisonChain.start()
                    .compare(lengthBits, other.lengthBits)
                    .compare(start, other.start)
                    .compare(end, other.end)
                    .result();
        }
    }

    final class Range {
        private final Place place;

        /** The oldest comes first. */
        final Set<Request> users = new LinkedHashSet<>();

        private Range(Place place) {
            this.place = place;
        }

        long start() {
            return place.start;
        }

        long end() {
            return place.end;
        }

        Request oldest() {
            return users.iterator().next();
        }

        /** Such as {@code 8 bytes at 0x1000}. */
        String shared(long start, long end) {
            return text(Math.max(start, place.start), Math.min(end, place.end));
        }

        void remove(Request request) {
            if (users.remove(request) && users.isEmpty()) {
                ranges.remove(place);
                if (--counts[place.lengthBits] == 0) {
                    lengths &= ~(1L << place.lengthBits);
                }
            }
        }
    }

    private final NavigableMap<Place, Range> ranges = new TreeMap<>();
    private final int[] counts = new int[Long.SIZE];

    /** A bit for each count that is not zero. */
    private long lengths;

    static String text(long start, long end) {
        return Words.count(end - start, "byte") + " at 0x" + Long.toHexString(start);
    }

    /** The range is not empty, and its addresses are positive. */
    Range add(long start, long end, Request user) {
        Range range = ranges.computeIfAbsent(
                new Place(Long.SIZE - Long.numberOfLeadingZeros(end - start), start, end), place -> {
                    counts[place.lengthBits]++;
                    lengths |= 1L << place.lengthBits;
                    return new Range(place);
                });
        range.users.add(user);
        return range;
    }

    List<Range> overlapping(long start, long end) {
        return overlapping(start, end, Integer.MAX_VALUE);
    }

    List<Range> overlapping(long start, long end, int most) {
        if (lengths == 0 || end <= start) {
            return List.of();
        }
        List<Range> found = new ArrayList<>(0);
        for (long left = lengths; left != 0; left &= left - 1) {
            int bits = Long.numberOfTrailingZeros(left);
            for (Range range : ranges.subMap(new Place(bits, start - (1L << bits), 0), new Place(bits, end, 0))
                    .values()) {
                if (found.size() == most) {
                    return found;
                }
                if (range.end() > start) {
                    found.add(range);
                }
            }
        }
        return found;
    }
}
