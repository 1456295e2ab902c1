package io.verbsim.fabric.history;

import io.verbsim.wire.Aeth;
import io.verbsim.wire.Opcode;
import io.verbsim.wire.iwarp.RdmapOpcode;
import io.verbsim.wire.iwarp.Tcp;
import io.verbsim.wire.mad.CmMessage;
import org.jspecify.annotations.Nullable;

/** How a ladder diagram names a packet. */
public final class PacketWords {
    private static final int CNP = 0x81;
    private static final int SYNDROME_KIND = 0x60;

    /** The start of both of MPA's keys, "MPA ". */
    private static final int MPA_KEY = 0x4d50_4120;

    /** In the two control bytes of a DDP segment: the versions of DDP and RDMAP, and the opcode. */
    private static final int VERSIONS_MASK = 0x03c0;

    private static final int VERSIONS = 0x0140;
    private static final int RDMAP_OPCODE_MASK = 0xf;

    private PacketWords() {}

    /** Such as RC_SEND_ONLY, ACK, or NAK (sequence error). */
    public static String name(Packet packet) {
        if (packet.tcp()) {
            return segmentName(packet);
        }
        Opcode opcode = packet.opcode();
        if (opcode == null) {
            return packet.code() == CNP ? "CNP" : "opcode 0x" + Integer.toHexString(packet.code());
        }
        if (opcode == Opcode.RC_ACKNOWLEDGE) {
            return acknowledgeName(packet.first());
        }
        CmMessage message = opcode.has(Opcode.Extension.DETH) ? CmMessage.ofAttribute(packet.second()) : null;
        return message == null ? opcode.name() : "CM " + message;
    }

    /** For a run of packets with one name, such as "PSN 7-9, 1024 B each". */
    public static String detail(Packet first, Packet last) {
        boolean one = first.equals(last);
        String size = first.length() == 0 ? "" : ", " + first.length() + (one ? " B" : " B each");
        if (first.tcp()) {
            return "seq " + Integer.toUnsignedString(first.number())
                    + ((first.code() & Tcp.ACK) == 0 ? "" : ", ack " + Integer.toUnsignedString(first.first())) + size;
        }
        Opcode opcode = first.opcode();
        String remote = opcode != null && opcode.has(Opcode.Extension.RETH)
                ? ", rkey 0x" + Integer.toHexString(first.first())
                        + (first.second() == first.length()
                                ? ""
                                : ", length " + Integer.toUnsignedString(first.second()))
                : "";
        return "PSN " + first.number() + (one ? "" : "\u2013" + last.number()) + size + remote;
    }

    /** Whether it tells its receiver that something went wrong. */
    public static boolean refuses(Packet packet) {
        if (packet.tcp()) {
            return (packet.code() & Tcp.RST) != 0 || rdmapOpcode(packet) == RdmapOpcode.TERMINATE;
        }
        return packet.opcode() == Opcode.RC_ACKNOWLEDGE
                ? (packet.first() & SYNDROME_KIND) != 0
                : packet.opcode() == Opcode.UD_SEND_ONLY && CmMessage.ofAttribute(packet.second()) == CmMessage.REJ;
    }

    private static String acknowledgeName(int syndrome) {
        return switch (syndrome) {
            case Aeth.NAK_SEQUENCE -> "NAK (sequence error)";
            case Aeth.NAK_INVALID_REQUEST -> "NAK (invalid request)";
            case Aeth.NAK_ACCESS -> "NAK (remote access error)";
            case Aeth.NAK_OPERATIONAL -> "NAK (remote operational error)";
            default ->
                switch (syndrome & SYNDROME_KIND) {
                    case 0 -> "ACK";
                    case Aeth.RNR_NAK -> "RNR NAK";
                    default -> "NAK";
                };
        };
    }

    private static String segmentName(Packet packet) {
        RdmapOpcode opcode = rdmapOpcode(packet);
        if (opcode != null) {
            return "RDMAP " + opcode;
        }
        if (packet.length() > 0) {
            return packet.second() == MPA_KEY ? "MPA start-up" : "TCP data";
        }
        int flags = packet.code();
        return "TCP "
                + ((flags & Tcp.RST) != 0
                        ? "RST"
                        : (flags & Tcp.FIN) != 0 ? "FIN" : (flags & Tcp.SYN) != 0 ? "SYN" : "ACK");
    }

    /** Of the FPDU that the segment starts with, if it does. */
    private static @Nullable RdmapOpcode rdmapOpcode(Packet packet) {
        boolean fits = packet.second() >>> Short.SIZE < packet.length();
        return fits && (packet.second() & VERSIONS_MASK) == VERSIONS
                ? RdmapOpcode.of(packet.second() & RDMAP_OPCODE_MASK)
                : null;
    }
}
