package io.verbsim.wire;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import org.jspecify.annotations.Nullable;

/**
 * A reusable view of one RoCEv2 or InfiniBand frame. After {@link #parse} has found no defect, the headers that the
 * link layer and the opcode call for can be read and written in place.
 */
public final class Frame {
    public static final int ICRC_LENGTH = 4;
    public static final int VCRC_LENGTH = 2;

    /** The most that headers, pad and checksums add to a payload. */
    public static final int MAX_OVERHEAD = 128;

    private final Ethernet ethernet = new Ethernet();
    private final Ipv4 ip = new Ipv4();
    private final Udp udp = new Udp();
    private final Lrh lrh = new Lrh();
    private final Grh grh = new Grh();
    private final Bth bth = new Bth();
    private final Deth deth = new Deth();
    private final Reth reth = new Reth();
    private final AtomicEth atomic = new AtomicEth();
    private final Aeth aeth = new Aeth();
    private final Icrc icrc = new Icrc();

    private ByteBuf buffer = Unpooled.EMPTY_BUFFER;
    private LinkLayer linkLayer = LinkLayer.ETHERNET;
    private Opcode opcode = Opcode.RC_ACKNOWLEDGE;
    private int offset;
    private int payloadOffset;
    private int payloadLength;
    private int icrcOffset;

    /** Finds the headers and checks their lengths, but not the checksums. */
    public @Nullable Defect parse(LinkLayer linkLayer, ByteBuf buffer, int offset, int length) {
        wrap(linkLayer, buffer, offset);
        if (length < Lrh.LENGTH + Bth.LENGTH + ICRC_LENGTH) {
            return Defect.TRUNCATED;
        }
        Defect defect = linkLayer == LinkLayer.ETHERNET ? parseRoce(offset + length) : parseInfiniband(length);
        return defect != null ? defect : parseTransport();
    }

    /** Checks the checksums of a parsed frame. */
    public @Nullable Defect verify() {
        if (linkLayer == LinkLayer.ETHERNET) {
            if (!ip.checksumIsValid()) {
                return Defect.BAD_IP_CHECKSUM;
            }
        } else if (buffer.getUnsignedShortLE(icrcOffset + ICRC_LENGTH) != vcrc()) {
            return Defect.BAD_VCRC;
        }
        return buffer.getIntLE(icrcOffset) == icrc.of(this, icrcOffset) ? null : Defect.BAD_ICRC;
    }

    /** Writes the pad and the checksums, once all else is in place, and returns the length of the frame. */
    public int seal() {
        for (int pad = payloadOffset + payloadLength; pad < icrcOffset; pad++) {
            buffer.setByte(pad, 0);
        }
        buffer.setIntLE(icrcOffset, icrc.of(this, icrcOffset));
        int end = icrcOffset + ICRC_LENGTH;
        if (linkLayer == LinkLayer.ETHERNET) {
            ip.updateChecksum();
            return end - offset;
        }
        buffer.setShortLE(end, vcrc());
        return end + VCRC_LENGTH - offset;
    }

    /** What {@link #seal} would return. */
    public int length() {
        return icrcOffset + ICRC_LENGTH + (linkLayer == LinkLayer.ETHERNET ? 0 : VCRC_LENGTH) - offset;
    }

    public LinkLayer linkLayer() {
        return linkLayer;
    }

    public Ethernet ethernet() {
        return ethernet;
    }

    public Ipv4 ip() {
        return ip;
    }

    public Udp udp() {
        return udp;
    }

    public Lrh lrh() {
        return lrh;
    }

    public boolean hasGrh() {
        return linkLayer == LinkLayer.INFINIBAND && lrh.nextHeader() == Lrh.NEXT_GRH;
    }

    public Grh grh() {
        return grh;
    }

    public Bth bth() {
        return bth;
    }

    public Opcode opcode() {
        return opcode;
    }

    public Deth deth() {
        return afterBth(deth);
    }

    public Reth reth() {
        return afterBth(reth);
    }

    public AtomicEth atomic() {
        return afterBth(atomic);
    }

    public Aeth aeth() {
        return afterBth(aeth);
    }

    /** The immediate or the key to invalidate, either of which is the last header. */
    public int trailer() {
        return buffer.getInt(payloadOffset - Integer.BYTES);
    }

    public void trailer(int value) {
        buffer.setInt(payloadOffset - Integer.BYTES, value);
    }

    /** The value that an atomic acknowledge returns. */
    public long original() {
        return buffer.getLong(payloadOffset - Long.BYTES);
    }

    public void original(long value) {
        buffer.setLong(payloadOffset - Long.BYTES, value);
    }

    public ByteBuf buffer() {
        return buffer;
    }

    public int payloadOffset() {
        return payloadOffset;
    }

    /** Without the pad. */
    public int payloadLength() {
        return payloadLength;
    }

    void wrap(LinkLayer linkLayer, ByteBuf buffer, int offset) {
        this.linkLayer = linkLayer;
        this.buffer = buffer;
        this.offset = offset;
        ethernet.wrap(buffer, offset);
        lrh.wrap(buffer, offset);
    }

    /** Places the headers that follow the Ethernet header or the LRH. */
    void locateHeaders() {
        if (linkLayer == LinkLayer.ETHERNET) {
            ip.wrap(buffer, offset + ethernet.length());
            udp.wrap(buffer, ip.offset() + Ipv4.LENGTH);
            bth.wrap(buffer, udp.offset() + Udp.LENGTH);
        } else {
            grh.wrap(buffer, offset + Lrh.LENGTH);
            bth.wrap(buffer, grh.offset() + (hasGrh() ? Grh.LENGTH : 0));
        }
    }

    /** Places the payload, and returns where the ICRC ends. */
    int locatePayload(Opcode opcode, int length) {
        this.opcode = opcode;
        payloadOffset = bth.offset() + Bth.LENGTH + opcode.extensionsLength();
        payloadLength = length;
        icrcOffset = payloadOffset + length + (-length & 3);
        return icrcOffset + ICRC_LENGTH;
    }

    private @Nullable Defect parseRoce(int end) {
        if (ethernet.type() != Ethernet.TYPE_IPV4) {
            return Defect.NOT_RDMA;
        }
        locateHeaders();
        if (bth.offset() + Bth.LENGTH + ICRC_LENGTH > end) {
            return Defect.TRUNCATED;
        }
        if (ip.versionAndLength() != Ipv4.VERSION_4_NO_OPTIONS
                || (ip.fragment() & ~Ipv4.DONT_FRAGMENT) != 0
                || ip.protocol() != Ipv4.PROTOCOL_UDP
                || udp.destinationPort() != Udp.ROCE_V2_PORT) {
            return Defect.NOT_RDMA;
        }
        // Ethernet may pad a short frame, so the IP length decides where the packet ends.
        icrcOffset = ip.offset() + ip.totalLength() - ICRC_LENGTH;
        boolean fits = icrcOffset + ICRC_LENGTH <= end && udp.length() == ip.totalLength() - Ipv4.LENGTH;
        return fits ? null : Defect.BAD_LENGTH;
    }

    private @Nullable Defect parseInfiniband(int length) {
        if (lrh.nextHeader() < Lrh.NEXT_BTH) {
            return Defect.NOT_RDMA;
        }
        locateHeaders();
        icrcOffset = offset + length - VCRC_LENGTH - ICRC_LENGTH;
        if (bth.offset() + Bth.LENGTH > icrcOffset) {
            return Defect.TRUNCATED;
        }
        if (hasGrh() && (grh.version() != Grh.VERSION || grh.nextHeader() != Grh.NEXT_BTH)) {
            return Defect.NOT_RDMA;
        }
        boolean fits = lrh.packetLength() + VCRC_LENGTH == length
                && (!hasGrh() || grh.payloadLength() == icrcOffset + ICRC_LENGTH - bth.offset());
        return fits ? null : Defect.BAD_LENGTH;
    }

    private @Nullable Defect parseTransport() {
        Opcode found = Opcode.of(bth.opcode());
        if (found == null || bth.version() != 0) {
            return Defect.UNKNOWN_OPCODE;
        }
        int padded = icrcOffset - bth.offset() - Bth.LENGTH - found.extensionsLength();
        if (padded < bth.padCount()) {
            return Defect.TRUNCATED;
        }
        if (padded % Integer.BYTES != 0 || (padded > 0 && !found.carriesPayload())) {
            return Defect.BAD_LENGTH;
        }
        locatePayload(found, padded - bth.padCount());
        return null;
    }

    private <H extends Header> H afterBth(H header) {
        header.wrap(buffer, bth.offset() + Bth.LENGTH);
        return header;
    }

    private int vcrc() {
        return Vcrc.of(buffer, offset, icrcOffset + ICRC_LENGTH);
    }
}
