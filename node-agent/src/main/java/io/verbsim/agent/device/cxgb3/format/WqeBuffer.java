package io.verbsim.agent.device.cxgb3.format;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.wire.Header;

/** Room for a request of up to two slots, with a view of each segment that one can have. */
public final class WqeBuffer {
    public static final int LENGTH = 2 * WqeHeader.SLOT;

    public final ByteBuf bytes = Unpooled.wrappedBuffer(new byte[LENGTH]);
    public final WqeHeader header = at(new WqeHeader(), 0);
    public final WqeHeader fragment = at(new WqeHeader(), WqeHeader.SLOT);
    public final RequestSegment request = at(new RequestSegment(), RequestSegment.AT);
    public final GatherSegment sendGather = at(new GatherSegment(), GatherSegment.AT_IN_SEND);
    public final GatherSegment writeGather = at(new GatherSegment(), GatherSegment.AT_IN_WRITE);
    public final DataSegment sink = at(new DataSegment(), RequestSegment.SINK_AT);
    public final ReceiveSegment receive = at(new ReceiveSegment(), ReceiveSegment.AT);
    public final FastRegisterSegment fastRegister = at(new FastRegisterSegment(), FastRegisterSegment.AT);
    public final InvalidateSegment invalidate = at(new InvalidateSegment(), InvalidateSegment.AT);
    public final BindSegment bind = at(new BindSegment(), BindSegment.AT);
    public final InitSegment init = at(new InitSegment(), InitSegment.AT);
    public final TerminateSegment terminate = at(new TerminateSegment(), TerminateSegment.AT);

    private final DataSegment sge = new DataSegment();

    /** An entry of the list that starts at an offset. The view is reused. */
    public DataSegment sge(int listOffset, int index) {
        return at(sge, listOffset + index * DataSegment.LENGTH);
    }

    public void clear() {
        bytes.setZero(0, WqeHeader.SLOT);
    }

    private <H extends Header> H at(H view, int offset) {
        view.wrap(bytes, offset);
        return view;
    }
}
