package io.verbsim.agent.device.hns.format;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.device.format.Sizes;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.SgeList;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.ScatterGather;

/** A working copy of one receive WQE: its SGEs that are not empty, and a segment that ends the list. */
public final class ScatterList {
    private static final int MAX_LENGTH = segmentsFor(HnsLimits.MAX_SGE) * DataSegment.LENGTH;

    private final ByteBuf bytes = Unpooled.wrappedBuffer(new byte[MAX_LENGTH]);
    private final DataSegment segment = new DataSegment();
    private int length;

    static int segmentsFor(int maxSge) {
        return Sizes.powerOfTwo(maxSge + 1);
    }

    public static int maxSge(Ring ring) {
        return ring.stride() / DataSegment.LENGTH - 1;
    }

    public void draft(RecvWr request) {
        int count = 0;
        for (int index = 0; index < request.getSgListCount(); index++) {
            ScatterGather sge = request.getSgList(index);
            if (sge.getLength() != 0) {
                at(count++).write(sge);
            }
        }
        at(count++).writeEndOfList();
        length = count * DataSegment.LENGTH;
    }

    public void store(AddressSpace rings, Ring ring, int index) {
        rings.write(ring.addressOf(index), bytes, 0, length);
    }

    public void read(AddressSpace rings, Ring ring, int index, SgeList into) {
        rings.read(ring.addressOf(index), bytes, 0, ring.stride());
        into.clear();
        for (int entry = 0; entry < maxSge(ring) && !at(entry).endsList(); entry++) {
            segment.addTo(into);
        }
    }

    /** Copies the start of a WQE that holds a message in place of its list. */
    public ByteBuf readMessage(AddressSpace rings, Ring ring, int index, int count) {
        rings.read(ring.addressOf(index), bytes, 0, count);
        return bytes;
    }

    private DataSegment at(int index) {
        segment.wrap(bytes, index * DataSegment.LENGTH);
        return segment;
    }
}
