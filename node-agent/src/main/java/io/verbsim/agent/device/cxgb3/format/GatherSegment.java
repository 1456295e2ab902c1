package io.verbsim.agent.device.cxgb3.format;

import io.verbsim.agent.device.format.Sizes;
import io.verbsim.wire.Header;

/** The size of a send or a write. Its SGEs follow or, if it counts none, its bytes. */
public final class GatherSegment extends Header {
    public static final int AT_IN_SEND = 24;
    public static final int AT_IN_WRITE = 32;

    private static final int TOTAL = 0;
    private static final int COUNT = 4;
    private static final int DATA = 8;

    public void write(long total, int count) {
        buffer.setInt(offset + TOTAL, (int) total).setInt(offset + COUNT, count);
    }

    public long total() {
        return buffer.getUnsignedInt(offset + TOTAL);
    }

    public long count() {
        return buffer.getUnsignedInt(offset + COUNT);
    }

    public int dataOffset() {
        return offset + DATA;
    }

    /** The flits of the whole WQE, once the total and the count are known to be within their limits. */
    public int flits() {
        long data = count() == 0 ? total() : count() * DataSegment.LENGTH;
        return Sizes.units(dataOffset() + (int) data, WqeHeader.FLIT);
    }
}
