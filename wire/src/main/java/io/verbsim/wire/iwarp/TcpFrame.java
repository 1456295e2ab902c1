package io.verbsim.wire.iwarp;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.wire.Defect;
import io.verbsim.wire.Ethernet;
import io.verbsim.wire.Ipv4;
import io.verbsim.wire.Mac;
import io.verbsim.wire.PortAddress;
import org.jspecify.annotations.Nullable;

/** A reusable view of one Ethernet frame that holds a TCP segment, for reading it or for laying it out. */
public final class TcpFrame {
    /** The most that {@link #begin} adds to a payload. */
    public static final int MAX_OVERHEAD =
            Ethernet.LENGTH + Ethernet.TAG_LENGTH + Ipv4.LENGTH + Tcp.LENGTH + Tcp.SYN_OPTIONS_LENGTH;

    private static final int TIME_TO_LIVE = 64;

    private final Ethernet ethernet = new Ethernet();
    private final Ipv4 ip = new Ipv4();
    private final Tcp tcp = new Tcp();

    private ByteBuf buffer = Unpooled.EMPTY_BUFFER;

    /** Whether an Ethernet frame says that it holds TCP over IPv4. If so, its IP header can be read. */
    public boolean matches(ByteBuf buffer, int offset, int length) {
        if (length < Ethernet.LENGTH + Ethernet.TAG_LENGTH + Ipv4.LENGTH) {
            return false;
        }
        ethernet.wrap(buffer, offset);
        locate(buffer);
        return ethernet.type() == Ethernet.TYPE_IPV4 && ip.protocol() == Ipv4.PROTOCOL_TCP;
    }

    /** Finds the headers and checks their lengths, but not the checksums. */
    public @Nullable Defect parse(ByteBuf buffer, int offset, int length) {
        if (!matches(buffer, offset, length)
                || ip.versionAndLength() != Ipv4.VERSION_4_NO_OPTIONS
                || (ip.fragment() & ~Ipv4.DONT_FRAGMENT) != 0) {
            return Defect.NOT_TCP;
        }
        if (tcp.offset() + Tcp.LENGTH > offset + length) {
            return Defect.TRUNCATED;
        }
        // Ethernet may pad a short frame, so the IP length decides where the segment ends.
        boolean fits = end() <= offset + length && tcp.length() >= Tcp.LENGTH && payloadLength() >= 0;
        return fits ? null : Defect.BAD_LENGTH;
    }

    /** Checks the checksums of a parsed frame. */
    public @Nullable Defect verify() {
        if (!ip.checksumIsValid()) {
            return Defect.BAD_IP_CHECKSUM;
        }
        return sum() == 0xffff ? null : Defect.BAD_TCP_CHECKSUM;
    }

    /** Writes the Ethernet and IP headers and an empty TCP header, for the caller to fill in and {@link #seal}. */
    public Tcp begin(
            ByteBuf buffer, int offset, PortAddress from, int destination, int optionsLength, int payloadLength) {
        ethernet.wrap(buffer, offset);
        ethernet.write(Mac.ofIpv4(destination), from.mac(), from.vlan(), 0, Ethernet.TYPE_IPV4);
        locate(buffer);
        // A datagram that may not be fragmented needs no identification (RFC 6864).
        ip.versionAndLength(Ipv4.VERSION_4_NO_OPTIONS)
                .typeOfService(0)
                .totalLength(Ipv4.LENGTH + Tcp.LENGTH + optionsLength + payloadLength)
                .identification(0)
                .fragment(Ipv4.DONT_FRAGMENT)
                .timeToLive(TIME_TO_LIVE)
                .protocol(Ipv4.PROTOCOL_TCP)
                .source(from.ipv4())
                .destination(destination);
        tcp.clear(optionsLength);
        return tcp;
    }

    /** Writes the checksums, once all else is in place, and returns the length of the frame. */
    public int seal() {
        ip.updateChecksum();
        tcp.checksum(0);
        tcp.checksum(~sum());
        return end() - ethernet.offset();
    }

    public Ethernet ethernet() {
        return ethernet;
    }

    public Ipv4 ip() {
        return ip;
    }

    public Tcp tcp() {
        return tcp;
    }

    public ByteBuf buffer() {
        return buffer;
    }

    public int payloadOffset() {
        return tcp.offset() + tcp.length();
    }

    public int payloadLength() {
        return end() - payloadOffset();
    }

    /** How many sequence numbers the segment takes: one for each byte, and for a SYN or a FIN. */
    public int sequenceLength() {
        return payloadLength() + Integer.bitCount(tcp.flags() & (Tcp.SYN | Tcp.FIN));
    }

    private void locate(ByteBuf buffer) {
        this.buffer = buffer;
        ip.wrap(buffer, ethernet.offset() + ethernet.length());
        tcp.wrap(buffer, ip.offset() + Ipv4.LENGTH);
    }

    private int end() {
        return ip.offset() + ip.totalLength();
    }

    /** The ones' complement sum of the pseudo-header and the segment. Wider words fold to the same sum (RFC 1071). */
    private int sum() {
        int end = end();
        int at = tcp.offset();
        long sum = Integer.toUnsignedLong(ip.source())
                + Integer.toUnsignedLong(ip.destination())
                + Ipv4.PROTOCOL_TCP
                + (end - at);
        for (; at + Long.BYTES <= end; at += Long.BYTES) {
            long word = buffer.getLong(at);
            sum += (word >>> Integer.SIZE) + (word & 0xffff_ffffL);
        }
        for (int shift = Byte.SIZE; at < end; at++, shift ^= Byte.SIZE) {
            sum += (long) buffer.getUnsignedByte(at) << shift;
        }
        while (sum > 0xffff) {
            sum = (sum & 0xffff) + (sum >>> 16);
        }
        return (int) sum;
    }
}
