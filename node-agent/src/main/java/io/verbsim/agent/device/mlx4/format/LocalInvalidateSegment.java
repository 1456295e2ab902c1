package io.verbsim.agent.device.mlx4.format;

import io.verbsim.wire.Header;

/** A local invalidate. */
public final class LocalInvalidateSegment extends Header {
    public static final int LENGTH = 32;

    private static final int HEAD_LENGTH = 4;
    private static final int KEY = 8;
    private static final int TAIL = 20;

    public int key() {
        return buffer.getInt(offset + KEY);
    }

    /** The rest is reserved. The kernel driver leaves the part around the key as it finds it. */
    public void write(int key, Flavour flavour) {
        if (flavour == Flavour.USER) {
            buffer.setZero(offset, LENGTH);
        } else {
            buffer.setZero(offset, HEAD_LENGTH).setZero(offset + TAIL, LENGTH - TAIL);
        }
        buffer.setInt(offset + KEY, key);
    }
}
