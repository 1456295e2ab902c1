package io.verbsim.wire.iwarp;

import io.verbsim.wire.Header;
import java.util.zip.CRC32C;

/** MPA's framing of one DDP segment, without markers: a length, the segment, a pad to four bytes, and a CRC-32C. */
public final class Fpdu extends Header {
    public static final int HEADER_LENGTH = 2;

    private static final int CRC_LENGTH = 4;

    private final CRC32C crc = new CRC32C();

    /** The longest DDP segment whose FPDU fits a TCP segment: the MULPDU. */
    public static int maxSegmentLength(int maxSegmentSize) {
        return (maxSegmentSize & -Integer.BYTES) - HEADER_LENGTH - CRC_LENGTH;
    }

    public int segmentOffset() {
        return offset + HEADER_LENGTH;
    }

    public int segmentLength() {
        return buffer.getUnsignedShort(offset);
    }

    /** Of the whole FPDU. */
    public int length() {
        return ((HEADER_LENGTH + segmentLength() + 3) & -Integer.BYTES) + CRC_LENGTH;
    }

    public boolean crcIsValid() {
        return buffer.getIntLE(crcOffset()) == crc();
    }

    /** Frames the segment that is in place, and returns the length of the FPDU. */
    public int seal(int segmentLength) {
        buffer.setShort(offset, segmentLength);
        for (int pad = segmentOffset() + segmentLength; pad < crcOffset(); pad++) {
            buffer.setByte(pad, 0);
        }
        buffer.setIntLE(crcOffset(), crc());
        return length();
    }

    private int crcOffset() {
        return offset + length() - CRC_LENGTH;
    }

    private int crc() {
        crc.reset();
        crc.update(buffer.internalNioBuffer(offset, crcOffset() - offset));
        return (int) crc.getValue();
    }
}
