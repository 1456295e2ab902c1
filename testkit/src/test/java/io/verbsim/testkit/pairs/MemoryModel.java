package io.verbsim.testkit.pairs;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.stream.IntStream;

/** What a buffer must hold, kept as plain bytes, and where the bytes of the current key lie in it. */
final class MemoryModel {
    final byte[] bytes;
    private int[] positions = {};

    MemoryModel(int length) {
        bytes = new byte[length];
    }

    void map(IntStream positionsInOrder) {
        positions = positionsInOrder.toArray();
    }

    int length() {
        return positions.length;
    }

    void write(int offset, byte[] data) {
        IntStream.range(0, data.length).forEach(i -> bytes[positions[offset + i]] = data[i]);
    }

    byte[] read(int offset, int length) {
        byte[] data = new byte[length];
        IntStream.range(0, length).forEach(i -> data[i] = bytes[positions[offset + i]]);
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
