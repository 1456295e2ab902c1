package io.verbsim.agent.device.mlx4;

import io.verbsim.agent.device.Ring;
import io.verbsim.wire.Header;

/** The start of every send WQE. Bytes 1, 2 and 4 to 6 are where BlueFlame leaves its marks, and mean nothing. */
final class ControlSegment extends Header {
    static final int LENGTH = 16;

    /** The first word, which hands the WQE over and so is stored apart from the rest. */
    static final int OWNER = 1 << 31;

    static final int NO_ERROR_COMPLETION = 1 << 29;
    static final int OPCODE_MASK = 0x1f;

    /** The second word, which ends in the fence bit and the size. */
    static final int SIZE_WORD = 4;

    static final int SOLICITED = 1 << 1;
    static final int SIGNALED = 3 << 2;
    static final int CHECKSUMS = 3 << 4;
    static final int STRONG_ORDER = 1 << 7;

    private static final int SIZE_UNIT = 16;
    private static final int SIZE_MASK = 0x3f;
    private static final int FENCE = 1 << 6;

    private static final int FENCE_AND_SIZE = 7;
    private static final int FLAGS = 8;
    private static final int IMMEDIATE = 12;

    static boolean isHandedOver(int firstWord, Ring ring, int index) {
        return ((firstWord & OWNER) != 0) == ring.onOddLap(index);
    }

    static int sizeOf(int sizeWord) {
        return (sizeWord & SIZE_MASK) * SIZE_UNIT;
    }

    int opcode() {
        return buffer.getInt(offset) & OPCODE_MASK;
    }

    boolean firstWordHas(int bit) {
        return (buffer.getInt(offset) & bit) != 0;
    }

    /** The size of the whole WQE in bytes. */
    int size() {
        return sizeOf(buffer.getByte(offset + FENCE_AND_SIZE));
    }

    boolean fence() {
        return (buffer.getByte(offset + FENCE_AND_SIZE) & FENCE) != 0;
    }

    void size(int bytes, boolean fence) {
        buffer.setByte(offset + FENCE_AND_SIZE, bytes / SIZE_UNIT | (fence ? FENCE : 0));
    }

    int flags() {
        return buffer.getInt(offset + FLAGS);
    }

    boolean signaled() {
        return (flags() & SIGNALED) == SIGNALED;
    }

    void flags(int value) {
        buffer.setInt(offset + FLAGS, value);
    }

    /** The immediate, or the key to invalidate. */
    int immediate() {
        return buffer.getInt(offset + IMMEDIATE);
    }

    void immediate(int value) {
        buffer.setInt(offset + IMMEDIATE, value);
    }
}
