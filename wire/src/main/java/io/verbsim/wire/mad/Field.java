package io.verbsim.wire.mad;

/** A big-endian number in a MAD, placed by its bits. It lies within eight bytes. */
public record Field(int firstBit, int width) {
    /** A field of a message, as the specification's tables place it: after the common header, bit 0 highest. */
    static Field at(int byteOffset, int bitOffset, int width) {
        return new Field((Mad.HEADER_LENGTH + byteOffset) * Byte.SIZE + bitOffset, width);
    }

    static Field inHeader(int byteOffset, int width) {
        return new Field(byteOffset * Byte.SIZE, width);
    }

    int firstByte() {
        return firstBit / Byte.SIZE;
    }

    int endByte() {
        return (firstBit + width + Byte.SIZE - 1) / Byte.SIZE;
    }

    /** How many bits of the last byte follow the field. */
    int shift() {
        return endByte() * Byte.SIZE - firstBit - width;
    }

    long mask() {
        return -1L >>> (Long.SIZE - width);
    }
}
