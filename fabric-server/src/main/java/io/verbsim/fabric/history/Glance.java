package io.verbsim.fabric.history;

import io.netty.buffer.ByteBuf;
import io.verbsim.wire.Aeth;
import io.verbsim.wire.Bth;
import io.verbsim.wire.Deth;
import io.verbsim.wire.Ethernet;
import io.verbsim.wire.Frame;
import io.verbsim.wire.Grh;
import io.verbsim.wire.Ipv4;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.Lrh;
import io.verbsim.wire.Opcode;
import io.verbsim.wire.PortAddress;
import io.verbsim.wire.Reth;
import io.verbsim.wire.Udp;
import io.verbsim.wire.iwarp.Tcp;
import io.verbsim.wire.mad.Mad;

/** The few fields of a frame that the history keeps, read without checking anything but that they are there. Reused. */
final class Glance {
    private static final int MAD_ATTRIBUTE = 16;

    long channel;

    /** A BTH opcode, or the flags of TCP. */
    int code;

    /** A PSN, or a sequence number of TCP. */
    int number;

    /** Of the payload. */
    int length;

    /** Two words that depend on the opcode, as {@link Packet} says. */
    int first;

    int second;

    private final Ethernet ethernet = new Ethernet();
    private final Ipv4 ip = new Ipv4();
    private final Lrh lrh = new Lrh();
    private final Bth bth = new Bth();
    private final Reth reth = new Reth();
    private final Aeth aeth = new Aeth();
    private final Deth deth = new Deth();
    private final Tcp tcp = new Tcp();

    /** Returns false for a frame that belongs to no connection. */
    boolean read(PortAddress source, ByteBuf buffer, int offset, int frameLength) {
        int end = offset + frameLength;
        if (source.linkLayer() == LinkLayer.INFINIBAND) {
            if (frameLength < Lrh.LENGTH) {
                return false;
            }
            lrh.wrap(buffer, offset);
            int at = offset + Lrh.LENGTH + (lrh.nextHeader() == Lrh.NEXT_GRH ? Grh.LENGTH : 0);
            return readRdma(source, lrh.destination(), buffer, at, end - Frame.ICRC_LENGTH - Frame.VCRC_LENGTH);
        }
        if (frameLength < Ethernet.LENGTH + Ethernet.TAG_LENGTH + Ipv4.LENGTH) {
            return false;
        }
        ethernet.wrap(buffer, offset);
        ip.wrap(buffer, offset + ethernet.length());
        int at = ip.offset() + Ipv4.LENGTH;
        int ipEnd = Math.min(end, ip.offset() + ip.totalLength());
        return switch (ip.protocol()) {
            case Ipv4.PROTOCOL_UDP ->
                readRdma(source, ip.destination(), buffer, at + Udp.LENGTH, ipEnd - Frame.ICRC_LENGTH);
            case Ipv4.PROTOCOL_TCP -> readTcp(source, buffer, at, ipEnd);
            default -> false;
        };
    }

    private boolean readRdma(PortAddress source, int destination, ByteBuf buffer, int at, int end) {
        int extensions = at + Bth.LENGTH;
        if (extensions > end) {
            return false;
        }
        bth.wrap(buffer, at);
        code = bth.opcode();
        number = bth.psn();
        int qpNumber = bth.destinationQp();
        channel = Channel.toQp(source, destination, qpNumber);
        first = 0;
        second = 0;
        length = 0;
        Opcode opcode = Opcode.of(code);
        if (opcode == null) {
            return true;
        }
        int payload = extensions + opcode.extensionsLength();
        if (payload > end) {
            return false;
        }
        length = Math.max(0, end - payload - bth.padCount());
        if (opcode.has(Opcode.Extension.RETH)) {
            reth.wrap(buffer, extensions);
            first = reth.rkey();
            second = reth.dmaLength();
        } else if (opcode.has(Opcode.Extension.AETH)) {
            aeth.wrap(buffer, extensions);
            first = aeth.syndrome();
        } else if (opcode.has(Opcode.Extension.DETH)) {
            deth.wrap(buffer, extensions);
            first = deth.sourceQp();
            second = qpNumber == Mad.GSI_QP && length == Mad.LENGTH
                    ? buffer.getUnsignedShort(payload + MAD_ATTRIBUTE)
                    : 0;
        }
        return true;
    }

    private boolean readTcp(PortAddress source, ByteBuf buffer, int at, int end) {
        if (at + Tcp.LENGTH > end) {
            return false;
        }
        tcp.wrap(buffer, at);
        channel = Channel.onTcp(source, tcp.sourcePort(), ip.destination(), tcp.destinationPort());
        code = tcp.flags();
        number = tcp.sequence();
        int payload = at + tcp.length();
        length = Math.max(0, end - payload);
        first = tcp.acknowledgement();
        second = length < Integer.BYTES ? 0 : buffer.getInt(payload);
        return true;
    }
}
