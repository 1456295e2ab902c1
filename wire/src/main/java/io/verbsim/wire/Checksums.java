package io.verbsim.wire;

import io.netty.buffer.ByteBuf;
import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.zip.CRC32;

/** The invariant CRC, which covers what no switch or router changes, and InfiniBand's hop-by-hop variant CRC. */
final class Checksums {
    /** x^16 + x^12 + x^3 + x + 1, reflected. */
    private static final int VCRC_POLYNOMIAL = 0xd008;

    private static final int[] VCRC_TABLE =
            IntStream.range(0, 256).map(Checksums::vcrcOfByte).toArray();

    /** A packet up to this long is copied whole, since a second call of the CRC would cost more than the copy. */
    private static final int SHORT_LENGTH = 512;

    private final CRC32 crc = new CRC32();
    private final byte[] masked = new byte[SHORT_LENGTH];

    int icrc(Frame frame, int end) {
        ByteBuf buffer = frame.buffer();
        int bthEnd = frame.bth().offset() + Bth.LENGTH;
        boolean roce = frame.linkLayer() == LinkLayer.ETHERNET;
        // RoCE has no LRH; ones stand in for it, as they do wherever a router could replace it.
        int start = roce ? frame.ip().offset() - Lrh.LENGTH : frame.lrh().offset();
        int length = end - start <= SHORT_LENGTH ? end - start : bthEnd - start;
        buffer.getBytes(start, masked, 0, length);
        if (roce) {
            Arrays.fill(masked, 0, Lrh.LENGTH, (byte) -1);
            Ipv4.maskVariantFields(masked, Lrh.LENGTH);
            Udp.maskVariantFields(masked, Lrh.LENGTH + Ipv4.LENGTH);
        } else if (frame.hasGrh()) {
            Arrays.fill(masked, 0, Lrh.LENGTH, (byte) -1);
            Grh.maskVariantFields(masked, Lrh.LENGTH);
        } else {
            Lrh.maskVariantFields(masked, 0);
        }
        Bth.maskVariantFields(masked, bthEnd - start - Bth.LENGTH);
        crc.reset();
        crc.update(masked, 0, length);
        if (start + length < end) {
            crc.update(buffer.internalNioBuffer(bthEnd, end - bthEnd));
        }
        return (int) crc.getValue();
    }

    static int vcrc(ByteBuf buffer, int start, int end) {
        int crc = 0xffff;
        for (int at = start; at < end; at++) {
            crc = crc >>> 8 ^ VCRC_TABLE[(crc ^ buffer.getByte(at)) & 0xff];
        }
        return crc ^ 0xffff;
    }

    private static int vcrcOfByte(int value) {
        int crc = value;
        for (int bit = 0; bit < Byte.SIZE; bit++) {
            crc = crc >>> 1 ^ ((crc & 1) == 0 ? 0 : VCRC_POLYNOMIAL);
        }
        return crc;
    }
}
