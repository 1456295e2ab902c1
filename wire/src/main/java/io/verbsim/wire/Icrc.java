package io.verbsim.wire;

import io.netty.buffer.ByteBuf;
import java.util.Arrays;
import java.util.zip.CRC32;

/** The invariant CRC, which covers what no switch or router changes. */
final class Icrc {

    /** A packet up to this long is copied whole, since a second call of the CRC would cost more than the copy. */
    private static final int SHORT_LENGTH = 512;

    private final CRC32 crc = new CRC32();
    private final byte[] masked = new byte[SHORT_LENGTH];

    int of(Frame frame, int end) {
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
}
