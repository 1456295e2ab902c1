package io.verbsim.agent.device.hns.format;

import io.verbsim.agent.device.dump.SegmentDump;
import io.verbsim.agent.memory.SgeList;
import io.verbsim.v1.ScatterGather;
import io.verbsim.wire.Header;

/** One SGE, in a send WQE, the extended SGE ring or a receive WQE. */
public final class DataSegment extends Header {
    public static final int LENGTH = 16;

    private static final int BYTE_COUNT = 0;
    private static final int LKEY = 4;
    private static final int ADDRESS = 8;

    /** With key 0, which is never issued, the length that ends a receive list. */
    private static final int END_OF_LIST = 1 << 31;

    int byteCount() {
        return buffer.getIntLE(offset + BYTE_COUNT);
    }

    int lkey() {
        return buffer.getIntLE(offset + LKEY);
    }

    long address() {
        return buffer.getLongLE(offset + ADDRESS);
    }

    public boolean endsList() {
        return byteCount() == END_OF_LIST && lkey() == 0;
    }

    public void addTo(SgeList list) {
        list.add(address(), Integer.toUnsignedLong(byteCount()), lkey());
    }

    public void describe(SegmentDump fields) {
        fields.sge(byteCount(), lkey(), address());
    }

    public void write(ScatterGather sge) {
        write(sge.getLength(), sge.getLkey(), sge.getAddr());
    }

    void writeEndOfList() {
        write(END_OF_LIST, 0, 0);
    }

    private void write(int byteCount, int lkey, long address) {
        buffer.setIntLE(offset + BYTE_COUNT, byteCount)
                .setIntLE(offset + LKEY, lkey)
                .setLongLE(offset + ADDRESS, address);
    }
}
