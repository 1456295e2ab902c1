package io.verbsim.agent.device.hns.format;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.Mapping;
import io.verbsim.v1.FastReg;

/** A working copy of one send WQE, its extended slots and its page list, with a view for each part. */
public final class WqeCopy {
    public static final int PAGE_LIST_LENGTH = HnsLimits.MAX_FAST_REG_PAGES * Long.BYTES;

    private final ByteBuf bytes = Unpooled.wrappedBuffer(new byte[SendHeader.WQE_LENGTH]);
    private final ByteBuf pages = Unpooled.wrappedBuffer(new byte[PAGE_LIST_LENGTH]);
    private final DataSegment segment = new DataSegment();

    public final ByteBuf ext = Unpooled.wrappedBuffer(new byte[HnsLimits.MAX_SGE * DataSegment.LENGTH]);
    public final SendHeader header = new SendHeader(bytes);
    public final ConnectedWqe connected = new ConnectedWqe(bytes);
    public final DatagramWqe datagram = new DatagramWqe(bytes);
    public final BindWqe bind = new BindWqe(bytes);
    public final FastRegisterWqe fastRegister = new FastRegisterWqe(bytes);
    public final MaskSegment masks = new MaskSegment(ext);

    /** One of the data segments, which start in the WQE and go on in its extended slots. */
    public DataSegment segment(QpLayout layout, int index) {
        if (index < layout.segmentsInWqe()) {
            segment.wrap(bytes, ConnectedWqe.DATA + index * DataSegment.LENGTH);
        } else {
            segment.wrap(ext, (index - layout.segmentsInWqe()) * DataSegment.LENGTH);
        }
        return segment;
    }

    public void load(AddressSpace rings, Ring ring, int index) {
        rings.read(ring.addressOf(index), bytes, 0, SendHeader.WQE_LENGTH);
    }

    public void publish(AddressSpace rings, Ring ring, int index) {
        Owner.publish(rings, ring, index, bytes);
    }

    /** How many of so many bytes lie before the end of the extended ring. The rest wrap round to its start. */
    public static int beforeWrap(Ring ring, int start, int length) {
        return Math.min(length, ring.slotsToEnd(start) * DataSegment.LENGTH);
    }

    public void loadExt(AddressSpace rings, Ring ring, int start, int length) {
        int first = beforeWrap(ring, start, length);
        rings.read(ring.addressOf(start), ext, 0, first);
        if (first < length) {
            rings.read(ring.address(), ext, first, length - first);
        }
    }

    public void storeExt(AddressSpace rings, Ring ring, int start, int length) {
        int first = beforeWrap(ring, start, length);
        rings.write(ring.addressOf(start), ext, 0, first);
        if (first < length) {
            rings.write(ring.address(), ext, first, length - first);
        }
    }

    public void loadPages(AddressSpace rings, long address, int count, Mapping mapping) {
        rings.read(address, pages, 0, count * Long.BYTES);
        if (mapping.pages.length != count) {
            mapping.pages = new long[count];
        }
        for (int index = 0; index < count; index++) {
            mapping.pages[index] = pages.getLongLE(index * Long.BYTES);
        }
    }

    public void storePages(AddressSpace rings, long address, FastReg request) {
        for (int index = 0; index < request.getPagesCount(); index++) {
            pages.setLongLE(index * Long.BYTES, request.getPages(index));
        }
        rings.write(address, pages, 0, request.getPagesCount() * Long.BYTES);
    }
}
