package io.verbsim.agent.device.cxgb3;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.wire.Header;

/** Room for a request of up to two slots, with a view of each segment that one can have. */
final class WqeBuffer {
    static final int LENGTH = 2 * WqeHeader.SLOT;

    final ByteBuf bytes = Unpooled.wrappedBuffer(new byte[LENGTH]);
    final WqeHeader header = at(new WqeHeader(), 0);
    final WqeHeader fragment = at(new WqeHeader(), WqeHeader.SLOT);
    final RequestSegment request = at(new RequestSegment(), RequestSegment.AT);
    final GatherSegment sendGather = at(new GatherSegment(), GatherSegment.AT_IN_SEND);
    final GatherSegment writeGather = at(new GatherSegment(), GatherSegment.AT_IN_WRITE);
    final DataSegment sink = at(new DataSegment(), RequestSegment.SINK_AT);
    final ReceiveSegment receive = at(new ReceiveSegment(), ReceiveSegment.AT);
    final FastRegisterSegment fastRegister = at(new FastRegisterSegment(), FastRegisterSegment.AT);
    final InvalidateSegment invalidate = at(new InvalidateSegment(), InvalidateSegment.AT);
    final BindSegment bind = at(new BindSegment(), BindSegment.AT);
    final InitSegment init = at(new InitSegment(), InitSegment.AT);
    final TerminateSegment terminate = at(new TerminateSegment(), TerminateSegment.AT);

    private final DataSegment sge = new DataSegment();

    /** An entry of the list that starts at an offset. The view is reused. */
    DataSegment sge(int listOffset, int index) {
        return at(sge, listOffset + index * DataSegment.LENGTH);
    }

    void clear() {
        bytes.setZero(0, WqeHeader.SLOT);
    }

    private <H extends Header> H at(H view, int offset) {
        view.wrap(bytes, offset);
        return view;
    }
}
