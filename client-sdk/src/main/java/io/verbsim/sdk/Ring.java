package io.verbsim.sdk;

import io.verbsim.v1.RingEntry;
import io.verbsim.v1.RingRecord;
import io.verbsim.v1.RingSegment;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;

/** The latest entries of a work queue or a CQ. */
public final class Ring {
    private final RingRecord ring;

    Ring(RingRecord ring) {
        this.ring = ring;
    }

    /** SQ, RQ, SRQ or CQ, or WQ for a ring that sends and receives share. Later versions may add more. */
    public String kind() {
        return ring.getKind();
    }

    /** The number of an SRQ or a CQ. */
    public OptionalInt number() {
        return Values.optional(ring.hasNumber(), ring.getNumber());
    }

    /** How many slots it has, which may be more than the requests that it takes. */
    public int slots() {
        return ring.getSlots();
    }

    /** The bytes of a slot. */
    public int stride() {
        return ring.getStride();
    }

    /** The next index to be written. Indexes count on from lap to lap, in 32 bits. */
    public long producer() {
        return Integer.toUnsignedLong(ring.getProducer());
    }

    /** The oldest index that is still in use, if the ring is freed in order. */
    public OptionalLong consumer() {
        return optional(ring.hasConsumer(), Integer.toUnsignedLong(ring.getConsumer()));
    }

    /** Oldest first. Of a CQ, only those of the QP. */
    public List<Entry> entries() {
        return ring.getEntriesList().stream().map(Entry::new).toList();
    }

    /** Sentences about what the ring no longer holds. */
    public List<String> notes() {
        return List.copyOf(ring.getNotesList());
    }

    @Override
    public String toString() {
        return kind() + " " + entries();
    }

    private static OptionalLong optional(boolean present, long value) {
        return present ? OptionalLong.of(value) : OptionalLong.empty();
    }

    /** One WQE or CQE, as it lay in memory. */
    public static final class Entry {
        private final RingEntry entry;

        private Entry(RingEntry entry) {
            this.entry = entry;
        }

        /** Empty in a ring that is a linked list. */
        public OptionalLong index() {
            return optional(entry.hasIndex(), Integer.toUnsignedLong(entry.getIndex()));
        }

        /** Where in the ring it starts. */
        public int slot() {
            return entry.getSlot();
        }

        /** A few words on what it is, such as {@code RDMA_WRITE}. */
        public String summary() {
            return entry.getSummary();
        }

        /** As in {@link QueuePairInfo#outstandingSends}. Otherwise it has been consumed. */
        public boolean outstanding() {
            return entry.getOutstanding();
        }

        /** The id of a WQE's request, while the driver's own records have it. */
        public OptionalLong requestId() {
            return optional(entry.hasWrId(), entry.getWrId());
        }

        /** A sentence, if the bytes are no longer all that was written, or may mislead. */
        public Optional<String> note() {
            return Values.optional(entry.getNote());
        }

        /** Its parts, in the order of their bytes. */
        public List<Segment> segments() {
            return entry.getSegmentsList().stream().map(Segment::new).toList();
        }

        @Override
        public String toString() {
            return "slot " + slot() + ": " + summary();
        }
    }

    /** Some bytes of an entry, and what they mean. Names and values are for people, and may change. */
    public static final class Segment {
        private final RingSegment segment;

        private Segment(RingSegment segment) {
            this.segment = segment;
        }

        /** Such as {@code ctrl} or {@code data}. */
        public String name() {
            return segment.getName();
        }

        /** From the start of the slot. Empty if the bytes lie in another ring. */
        public OptionalInt offset() {
            return Values.optional(segment.hasOffset(), segment.getOffset());
        }

        /** In the order of memory. */
        public byte[] bytes() {
            return segment.getData().toByteArray();
        }

        /** What was decoded from the bytes. */
        public Map<String, String> fields() {
            Map<String, String> fields = new LinkedHashMap<>();
            segment.getFieldsList().forEach(field -> fields.put(field.getName(), field.getValue()));
            return Collections.unmodifiableMap(fields);
        }

        @Override
        public String toString() {
            return name() + " " + fields();
        }
    }
}
