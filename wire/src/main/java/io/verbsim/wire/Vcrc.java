package io.verbsim.wire;

import io.netty.buffer.ByteBuf;

/** InfiniBand's 16-bit variant CRC, which covers a whole packet for one hop. It is computed by slicing by eight. */
final class Vcrc {
    /** x^16 + x^12 + x^3 + x + 1, reflected. */
    private static final int POLYNOMIAL = 0xd008;

    private static final int ONES = 0xffff;
    private static final int BYTE_VALUES = 256;

    /** For each count of zero bytes from 0 to 7, the remainder of each byte that so many follow. */
    private static final char[] REMAINDERS = remainders();

    private Vcrc() {}

    static int of(ByteBuf buffer, int start, int end) {
        int crc = ONES;
        int at = start;
        for (; at <= end - Long.BYTES; at += Long.BYTES) {
            long word = buffer.getLongLE(at);
            // The last six bytes do not depend on the CRC so far, so the processor need not wait for it.
            int rest = remainder(word >>> 16, 5)
                    ^ remainder(word >>> 24, 4)
                    ^ remainder(word >>> 32, 3)
                    ^ remainder(word >>> 40, 2)
                    ^ remainder(word >>> 48, 1)
                    ^ remainder(word >>> 56, 0);
            long first = word ^ crc;
            crc = rest ^ remainder(first, 7) ^ remainder(first >>> 8, 6);
        }
        for (; at < end; at++) {
            crc = (crc >>> Byte.SIZE) ^ remainder(crc ^ buffer.getByte(at), 0);
        }
        return crc ^ ONES;
    }

    private static int remainder(long lowByte, int zerosAfter) {
        return REMAINDERS[zerosAfter * BYTE_VALUES + ((int) lowByte & 0xff)];
    }

    private static char[] remainders() {
        char[] table = new char[Long.BYTES * BYTE_VALUES];
        for (int value = 0; value < BYTE_VALUES; value++) {
            int crc = value;
            for (int zerosAfter = 0; zerosAfter < Long.BYTES; zerosAfter++) {
                for (int bit = 0; bit < Byte.SIZE; bit++) {
                    crc = (crc >>> 1) ^ ((crc & 1) == 0 ? 0 : POLYNOMIAL);
                }
                table[zerosAfter * BYTE_VALUES + value] = (char) crc;
            }
        }
        return table;
    }
}
