package io.verbsim.agent.device.dump;

import com.google.errorprone.annotations.FormatMethod;
import com.google.protobuf.ByteString;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.v1.RingEntry;
import io.verbsim.v1.RingSegment;
import io.verbsim.wire.Header;
import java.util.Locale;
import java.util.OptionalInt;

/** A copy of one WQE or CQE, which a device divides into segments and names the fields of. */
public final class EntryDump {
    public final ByteBuf bytes;
    final RingEntry.Builder record = RingEntry.newBuilder();

    /** Copies the slot at an index. */
    public EntryDump(AddressSpace rings, Ring ring, int index) {
        this(rings, ring, index, ring.stride());
    }

    /** Copies so many bytes from the start of that slot. */
    public EntryDump(AddressSpace rings, Ring ring, int index, int length) {
        bytes = read(rings, ring.addressOf(index), length);
        record.setIndex(index).setSlot(ring.slotOf(index));
    }

    public static ByteBuf read(AddressSpace rings, long address, int length) {
        ByteBuf copy = Unpooled.wrappedBuffer(new byte[length]);
        rings.read(address, copy, 0, length);
        return copy;
    }

    /** Puts a flyweight on the copy. */
    public <H extends Header> H view(H view, int offset) {
        view.wrap(bytes, offset);
        return view;
    }

    public SegmentDump segment(String name, int offset, int length) {
        return new SegmentDump(add(name, bytes, offset, length).setOffset(offset));
    }

    /** A segment that belongs to the entry, but does not lie in its slot. */
    public SegmentDump elsewhere(String name, ByteBuf from, int offset, int length) {
        return new SegmentDump(add(name, from, offset, length));
    }

    public EntryDump summary(String text) {
        record.setSummary(text);
        return this;
    }

    @FormatMethod
    public EntryDump note(String format, Object... values) {
        record.setNote(String.format(Locale.ROOT, format, values));
        return this;
    }

    public EntryDump wrId(long wrId) {
        record.setWrId(wrId);
        return this;
    }

    public EntryDump outstanding(boolean outstanding) {
        record.setOutstanding(outstanding);
        return this;
    }

    /** For a ring whose slots are taken in any order, so that the index does not follow from the slot. */
    public EntryDump index(OptionalInt index) {
        index.ifPresentOrElse(record::setIndex, record::clearIndex);
        return this;
    }

    private RingSegment.Builder add(String name, ByteBuf from, int offset, int length) {
        return record.addSegmentsBuilder().setName(name).setData(ByteString.copyFrom(from.nioBuffer(offset, length)));
    }
}
