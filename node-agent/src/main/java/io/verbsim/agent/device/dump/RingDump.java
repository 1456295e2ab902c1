package io.verbsim.agent.device.dump;

import com.google.errorprone.annotations.FormatMethod;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.v1.RingEntry;
import io.verbsim.v1.RingRecord;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Locale;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** The latest entries of a ring, gathered from the newest back. Gathering only reads. */
public final class RingDump {
    /** The meaning of a code that has none. */
    public static final String UNKNOWN = "UNKNOWN";

    /** The node does nothing else meanwhile, and a CQ that many QPs share may have millions of slots. */
    private static final int MAX_SEARCH = 1 << 16;

    private final RingRecord.Builder record;
    private final int limit;
    private final Deque<RingEntry> entries = new ArrayDeque<>();

    /** How many entries have been written, as far as can be told from counters of 32 bits. */
    private long written;

    public RingDump(String kind, Ring ring, int producer, int limit) {
        this.record = RingRecord.newBuilder()
                .setKind(kind)
                .setSlots(ring.slots())
                .setStride(ring.stride())
                .setProducer(producer);
        this.limit = limit;
        this.written = Integer.toUnsignedLong(producer);
    }

    public RingDump consumer(int index) {
        record.setConsumer(index);
        return holdsAtLeast(record.getProducer() - index);
    }

    /** For a producer index that has just wrapped round to zero. */
    public RingDump holdsAtLeast(int count) {
        written = Math.max(written, count);
        return this;
    }

    /** Goes back from the producer for up to a lap. The function returns null for an entry that is not wanted. */
    public RingDump walk(IntFunction<@Nullable EntryDump> entryAt) {

        long reach = Math.min(written, Math.min(record.getSlots(), MAX_SEARCH));
        for (int back = 1; back <= reach && wantsMore(); back++) {
            EntryDump entry = entryAt.apply(record.getProducer() - back);
            if (entry != null) {
                addOlder(entry);
            }
        }
        if (wantsMore() && reach < written) {
            return reach < record.getSlots()
                    ? note("Only the latest %d entries were searched.", reach)
                    : overwrittenBefore((int) (written - reach));
        }
        return this;
    }

    public boolean wantsMore() {
        return entries.size() < limit;
    }

    public void addOlder(EntryDump entry) {
        entries.addFirst(entry.record.build());
    }

    public RingDump overwrittenBefore(int index) {
        return note("Entries before index %d have been overwritten.", Integer.toUnsignedLong(index));
    }

    @FormatMethod
    public RingDump note(String format, Object... values) {
        record.addNotes(String.format(Locale.ROOT, format, values));
        return this;
    }

    public RingRecord build() {
        return record.addAllEntries(entries).build();
    }
}
