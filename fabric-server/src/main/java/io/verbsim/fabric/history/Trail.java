package io.verbsim.fabric.history;

import io.verbsim.fabric.forwarding.FabricLink;
import io.verbsim.runtime.incident.Cause;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The latest frames of one {@link Channel}. Frames of one batch that differ only by counting up share an entry. */
final class Trail {
    static final int ENTRIES = 128;

    /** It bounds the work of reading a trail. */
    private static final int MAX_RUN = 255;

    private static final int TIME = 0;
    private static final int HEAD = 1;
    private static final int REST = 2;
    private static final int WORDS = 3;

    /** A head is, from the top: a number, a length, a code, and the count of the run. */
    private static final int LENGTH_SHIFT = 16;

    private static final int CODE_SHIFT = 8;

    long channel = Channel.NONE;

    private final long[] words = new long[WORDS * ENTRIES];
    private long added;

    /** The time of the last entry. With many QPs that entry is not in the cache, and this spares reading it. */
    private long latestNs;

    private @Nullable Losses losses;

    void restart(long next) {
        channel = next;
        added = 0;
        losses = null;
    }

    void add(long timeNs, Glance frame) {
        long head = (long) frame.number << Integer.SIZE
                | (long) frame.length << LENGTH_SHIFT
                | (long) frame.code << CODE_SHIFT;
        long rest = (long) frame.first << Integer.SIZE | Integer.toUnsignedLong(frame.second);
        if (timeNs != latestNs || added == 0 || !join(head, rest)) {
            int next = place(added++);
            words[next + TIME] = timeNs;
            words[next + HEAD] = head + 1;
            words[next + REST] = rest;
            latestNs = timeNs;
        }
    }

    /** Counts the frame into the last entry, if it is the next of that run. */
    private boolean join(long head, long rest) {
        int last = place(added - 1);
        long run = words[last + HEAD];
        long count = run & MAX_RUN;
        boolean isNext = run - count + (count << Integer.SIZE) == head && words[last + REST] == rest && count < MAX_RUN;
        if (isNext) {
            words[last + HEAD] = run + 1;
        }
        return isNext;
    }

    void lose(long timeNs, Glance frame, Cause cause, FabricLink link) {
        if (losses == null) {
            losses = new Losses();
        }
        losses.add(timeNs, frame.code, frame.number, cause, link);
    }

    long latestNs() {
        return latestNs;
    }

    HeaderHistory.Frames read() {
        List<Packet> packets = new ArrayList<>();
        for (long index = Math.max(0, added - ENTRIES); index < added; index++) {
            int at = place(index);
            long head = words[at + HEAD];
            for (int within = 0; within < (head & MAX_RUN); within++) {
                packets.add(new Packet(
                        words[at + TIME],
                        Channel.isTcp(channel),
                        (int) (head >>> CODE_SHIFT) & 0xff,
                        (int) (head >>> Integer.SIZE) + within,
                        (int) (head >>> LENGTH_SHIFT) & 0xffff,
                        (int) (words[at + REST] >>> Integer.SIZE),
                        (int) words[at + REST],
                        null));
            }
        }
        long knownFromNs = added > ENTRIES ? packets.get(0).timeNs() : Long.MIN_VALUE;
        if (losses != null) {
            losses.mark(packets);
            knownFromNs = Math.max(knownFromNs, losses.knownFromNs());
        }
        return new HeaderHistory.Frames(packets, knownFromNs);
    }

    private static int place(long index) {
        return WORDS * ((int) index & (ENTRIES - 1));
    }
}
