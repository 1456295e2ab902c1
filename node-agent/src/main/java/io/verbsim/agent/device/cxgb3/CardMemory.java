package io.verbsim.agent.device.cxgb3;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;

/** The card's own memory, which holds the TPT and the PBLs. It grows as far as it is written. */
final class CardMemory {
    private static final int TAG_BITS = 8;

    private final ByteBuf tpt = Unpooled.buffer().writeZero(TptEntry.LENGTH);
    private final ByteBuf pbls = Unpooled.buffer(0);
    private final TptEntry entry = new TptEntry();

    static int indexOf(int stag) {
        return stag >>> TAG_BITS;
    }

    /** The entry of an STag, whatever its tag. One past the table is entry 0, which is never valid. The view is reused. */
    TptEntry entry(int stag) {
        entry.wrap(tpt, indexOf(stag) < tpt.writerIndex() / TptEntry.LENGTH ? indexOf(stag) * TptEntry.LENGTH : 0);
        return entry;
    }

    TptEntry entryToWrite(int stag) {
        extend(tpt, (indexOf(stag) + 1) * TptEntry.LENGTH);
        return entry(stag);
    }

    void writePage(int pblIndex, long address) {
        extend(pbls, (pblIndex + 1) * Long.BYTES).setLong(pblIndex * Long.BYTES, address);
    }

    ByteBuf entryBytes(int stag) {
        return tpt.slice(entry(stag).offset(), TptEntry.LENGTH);
    }

    ByteBuf pblBytes(int pblIndex, int entries) {
        return pbls.slice(pblIndex * Long.BYTES, entries * Long.BYTES);
    }

    private static ByteBuf extend(ByteBuf memory, int length) {
        return memory.writeZero(Math.max(0, length - memory.writerIndex()));
    }
}
