package io.verbsim.agent.device.mlx4.format;

import io.verbsim.agent.device.format.Ring;
import io.verbsim.wire.Header;

/** The start of every send WQE. Bytes 1, 2 and 4 to 6 are where BlueFlame leaves its marks, and mean nothing. */
public final class ControlSegment extends Header {
    public static final int LENGTH = 16;

    /** The first word, which hands the WQE over and so is stored apart from the rest. */
    public static final int OWNER = 1 << 31;

    public static final int NO_ERROR_COMPLETION = 1 << 29;
    public static final int OPCODE_MASK = 0x1f;

    /** The second word, which ends in the fence bit and the size. */
    public static final int SIZE_WORD = 4;

    public static final int SOLICITED = 1 << 1;
    public static final int SIGNALED = 3 << 2;
    public static final int CHECKSUMS = 3 << 4;
    public static final int STRONG_ORDER = 1 << 7;

    private static final int SIZE_UNIT = 16;
    private static final int SIZE_MASK = 0x3f;
    private static final int FENCE = 1 << 6;

    private static final int FENCE_AND_SIZE = 7;
    private static final int FLAGS = 8;
    private static final int IMMEDIATE = 12;

    public static boolean isHandedOver(int firstWord, Ring ring, int index) {
        return ((firstWord & OWNER) != 0) == ring.onOddLap(index);
    }

    public static int sizeOf(int sizeWord) {
        return (sizeWord & SIZE_MASK) * SIZE_UNIT;
    }

    int opcode() {
        return buffer.getInt(offset) & OPCODE_MASK;
    }

    boolean firstWordHas(int bit) {
        return (buffer.getInt(offset) & bit) != 0;
    }

    /** The size of the whole WQE in bytes. */
    public int size() {
        return sizeOf(buffer.getByte(offset + FENCE_AND_SIZE));
    }

    public boolean fence() {
        return (buffer.getByte(offset + FENCE_AND_SIZE) & FENCE) != 0;
    }

    public void size(int bytes, boolean fence) {
        buffer.setByte(offset + FENCE_AND_SIZE, bytes / SIZE_UNIT | (fence ? FENCE : 0));
    }

    public int flags() {
        return buffer.getInt(offset + FLAGS);
    }

    public boolean signaled() {
        return (flags() & SIGNALED) == SIGNALED;
    }

    public void flags(int value) {
        buffer.setInt(offset + FLAGS, value);
    }

    /** The immediate, or the key to invalidate. */
    public int immediate() {
        return buffer.getInt(offset + IMMEDIATE);
    }

    public void immediate(int value) {
        buffer.setInt(offset + IMMEDIATE, value);
    }
}
