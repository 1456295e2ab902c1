package io.verbsim.testkit.pairs;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.IntUnaryOperator;

/** What a buffer must hold, kept as plain bytes, and where the bytes of the current key lie in it. */
final class MemoryModel {
    final byte[] bytes;
    private IntUnaryOperator positions = IntUnaryOperator.identity();
    private int mapped;

    MemoryModel(int length) {
        bytes = new byte[length];
    }

    void map(int length, IntUnaryOperator positionOfOffset) {
        mapped = length;
        positions = positionOfOffset;
    }

    int length() {
        return mapped;
    }

    void write(int offset, byte[] data) {
        for (int i = 0; i < data.length; i++) {
            bytes[positions.applyAsInt(offset + i)] = data[i];
        }
    }

    byte[] read(int offset, int length) {
        byte[] data = new byte[length];
        for (int i = 0; i < length; i++) {
            data[i] = bytes[positions.applyAsInt(offset + i)];
        }
        return data;
    }

    long readLong(int offset) {
        return ByteBuffer.wrap(read(offset, Long.BYTES))
                .order(ByteOrder.LITTLE_ENDIAN)
                .getLong();
    }

    void writeLong(int offset, long value) {
        write(
                offset,
                ByteBuffer.allocate(Long.BYTES)
                        .order(ByteOrder.LITTLE_ENDIAN)
                        .putLong(value)
                        .array());
    }

    /** A ripple-carry adder whose carry is dropped after each boundary bit. */
    static long addFields(long value, long add, long boundaries) {
        long sum = 0;
        long carry = 0;
        for (int bit = 0; bit < Long.SIZE; bit++) {
            long column = (value >>> bit & 1) + (add >>> bit & 1) + carry;
            sum |= (column & 1) << bit;
            carry = (boundaries >>> bit & 1) == 1 ? 0 : column >> 1;
        }
        return sum;
    }
}
