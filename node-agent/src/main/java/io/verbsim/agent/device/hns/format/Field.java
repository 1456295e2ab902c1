package io.verbsim.agent.device.hns.format;

import io.netty.buffer.ByteBuf;

/** Some bits of the little-endian word at a byte offset. */
record Field(int at, int shift, int width) {
    static Field word(int at) {
        return new Field(at, 0, Integer.SIZE);
    }

    static Field bit(int at, int bit) {
        return new Field(at, bit, 1);
    }

    /** From the highest bit to the lowest, as hardware manuals write them. */
    static Field bits(int at, int high, int low) {
        return new Field(at, low, high - low + 1);
    }

    int get(ByteBuf bytes) {
        return (bytes.getIntLE(at) >>> shift) & mask();
    }

    boolean isSet(ByteBuf bytes) {
        return get(bytes) != 0;
    }

    void set(ByteBuf bytes, int value) {
        bytes.setIntLE(at, (bytes.getIntLE(at) & ~(mask() << shift)) | (value & mask()) << shift);
    }

    void set(ByteBuf bytes, boolean value) {
        set(bytes, value ? 1 : 0);
    }

    private int mask() {
        return -1 >>> (Integer.SIZE - width);
    }
}
