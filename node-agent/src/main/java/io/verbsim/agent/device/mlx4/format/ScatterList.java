package io.verbsim.agent.device.mlx4.format;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.SgeList;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.ScatterGather;

/** A working copy of the data segments of one receive WQE. */
public final class ScatterList {
    private final ByteBuf bytes = Unpooled.wrappedBuffer(new byte[Mlx4Limits.MAX_SGE * DataSegment.LENGTH]);
    private final DataSegment segment = new DataSegment();

    /** Writes a request that has at most {@code maxSge} SGEs. */
    public void write(AddressSpace rings, long address, int maxSge, RecvWr request) {
        int count = request.getSgListCount();
        for (int index = 0; index < count; index++) {
            ScatterGather sge = request.getSgList(index);
            at(index).write(sge.getLength(), sge.getLkey(), sge.getAddr());
        }
        if (count < maxSge) {
            at(count++).writeEndOfList();
        }
        rings.write(address, bytes, 0, count * DataSegment.LENGTH);
    }

    /** Makes each of so many segments the end of the list. */
    public void writeEmpty(AddressSpace rings, long address, int segments) {
        for (int index = 0; index < segments; index++) {
            at(index).writeEndOfList();
        }
        rings.write(address, bytes, 0, segments * DataSegment.LENGTH);
    }

    public void read(AddressSpace rings, long address, int maxSge, SgeList into) {
        rings.read(address, bytes, 0, maxSge * DataSegment.LENGTH);
        into.clear();
        for (int index = 0; index < maxSge && !at(index).endsList(); index++) {
            into.add(segment.address(), segment.length(), segment.lkey());
        }
    }

    private DataSegment at(int index) {
        segment.wrap(bytes, index * DataSegment.LENGTH);
        return segment;
    }
}
