package io.verbsim.fabric.forwarding;

import io.netty.buffer.ByteBuf;
import io.verbsim.wire.Ethernet;
import io.verbsim.wire.Ipv4;
import io.verbsim.wire.Udp;
import org.jspecify.annotations.Nullable;

/**
 * The headers of an agent's latest RoCE frame, and what the fabric made of them. The packets of a long message differ only in
 * fields that no switch reads, so the next is addressed by a few comparisons.
 */
final class Precedent {

    /** From the Ethernet header to the BTH's pad count. The identification and the checksum of IP are left out. */
    private static final int COMPARED = Ethernet.LENGTH + Ipv4.LENGTH + Udp.LENGTH + 2;

    private static final long WITHOUT_IDENTIFICATION = 0xffff_0000_ffff_ffffL;

    private long macs;
    private long macAndType;
    private long lengthAndProtocol;
    private long addresses;
    private long portsAndLength;
    private short opcodeAndPad;
    private int length;
    private int payloadLength;
    private boolean answer;
    private @Nullable Hop hop;

    /** A node that comes back may have another link layer. */
    private @Nullable AgentLink receiver;

    /** Takes an addressed frame that has been read as RoCE with no VLAN tag. */
    void set(Transit frame, Hop first) {
        ByteBuf bytes = frame.buffer();
        int at = frame.offset();
        macs = bytes.getLong(at);
        macAndType = bytes.getLong(at + 8);
        lengthAndProtocol = bytes.getLong(at + 16) & WITHOUT_IDENTIFICATION;
        addresses = bytes.getLong(at + 26);
        portsAndLength = bytes.getLong(at + 34);
        opcodeAndPad = bytes.getShort(at + COMPARED - Short.BYTES);
        length = frame.length();
        payloadLength = frame.payloadLength;
        answer = frame.answer;
        hop = first;
        receiver = first.destination.agentLink;
    }

    /** Addresses the frame if it is like the latest, and returns whether it is. */
    boolean apply(Transit frame) {
        ByteBuf bytes = frame.buffer();
        int at = frame.offset();
        if (frame.length() != length
                || hop == null
                || receiver == null
                || receiver != hop.destination.agentLink
                || macs != bytes.getLong(at)
                || macAndType != bytes.getLong(at + 8)
                || lengthAndProtocol != (bytes.getLong(at + 16) & WITHOUT_IDENTIFICATION)
                || addresses != bytes.getLong(at + 26)
                || portsAndLength != bytes.getLong(at + 34)
                || opcodeAndPad != bytes.getShort(at + COMPARED - Short.BYTES)) {
            return false;
        }
        frame.hop = hop;
        frame.destination = hop.destination;
        frame.priority = hop.priority;
        frame.payloadLength = payloadLength;
        frame.answer = answer;
        return true;
    }
}
