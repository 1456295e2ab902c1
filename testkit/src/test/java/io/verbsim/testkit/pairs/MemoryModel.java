package io.verbsim.testkit.pairs;

import io.verbsim.sdk.Buffer;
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
        for (int done = 0; done < data.length; done += run(offset + done)) {
            System.arraycopy(
                    data,
                    done,
                    bytes,
                    positions.applyAsInt(offset + done),
                    Math.min(data.length - done, run(offset + done)));
        }
    }

    byte[] read(int offset, int length) {
        byte[] data = new byte[length];
        for (int done = 0; done < length; done += run(offset + done)) {
            System.arraycopy(
                    bytes,
                    positions.applyAsInt(offset + done),
                    data,
                    done,
                    Math.min(length - done, run(offset + done)));
        }
        return data;
    }

    /** A key's bytes lie side by side at least to the end of a page. */
    private int run(int offset) {
        return Buffer.PAGE_SIZE - positions.applyAsInt(offset) % Buffer.PAGE_SIZE;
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
