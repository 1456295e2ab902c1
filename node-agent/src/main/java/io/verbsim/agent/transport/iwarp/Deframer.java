package io.verbsim.agent.transport.iwarp;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;

/** Cuts a byte stream into units that give their own length. One that lies whole in a segment is not copied. */
abstract class Deframer {
    private final int headerLength;
    private final ByteBuf partial = Unpooled.buffer(0);

    /** The header is as much of a unit as {@link #unitLength} reads. */
    Deframer(int headerLength) {
        this.headerLength = headerLength;
    }

    abstract int unitLength(ByteBuf buffer, int offset);

    /** The buffer is lent for the call. */
    abstract void onUnit(ByteBuf buffer, int offset);

    /** Takes bytes up to the end of one unit, and returns how many. */
    final int take(ByteBuf buffer, int offset, int length) {
        if (!partial.isReadable() && length >= headerLength) {
            int whole = unitLength(buffer, offset);
            if (whole <= length) {
                onUnit(buffer, offset);
                return whole;
            }
        }
        int step = Math.min(length, missing());
        partial.writeBytes(buffer, offset, step);
        if (missing() == 0) {
            onUnit(partial, 0);
            partial.clear();
        }
        return step;
    }

    private int missing() {
        return (partial.readableBytes() < headerLength ? headerLength : unitLength(partial, 0))
                - partial.readableBytes();
    }
}
