package io.verbsim.wire;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;

/** A view of one header in a buffer. Fields are big-endian, and nothing is copied or checked. */
public abstract class Header {
    protected ByteBuf buffer = Unpooled.EMPTY_BUFFER;
    protected int offset;

    public final void wrap(ByteBuf buffer, int offset) {
        this.buffer = buffer;
        this.offset = offset;
    }

    public final int offset() {
        return offset;
    }

    /** A field within the byte at {@code at}. */
    protected final int bits(int at, int shift, int width) {
        return (buffer.getUnsignedByte(offset + at) >>> shift) & ((1 << width) - 1);
    }

    protected final void bits(int at, int shift, int width, int value) {
        int mask = ((1 << width) - 1) << shift;
        buffer.setByte(offset + at, (buffer.getByte(offset + at) & ~mask) | ((value << shift) & mask));
    }
}
