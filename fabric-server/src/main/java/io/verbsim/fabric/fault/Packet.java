package io.verbsim.fabric.fault;

import io.verbsim.fabric.forwarding.Dissector;
import io.verbsim.fabric.forwarding.Transit;
import io.verbsim.fabric.membership.Node;
import io.verbsim.wire.Frame;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.Opcode;
import io.verbsim.wire.PortAddress;
import io.verbsim.wire.iwarp.Ddp;
import io.verbsim.wire.iwarp.Fpdu;
import io.verbsim.wire.iwarp.MpaFrame;
import io.verbsim.wire.iwarp.RdmapOpcode;
import io.verbsim.wire.iwarp.Tcp;
import io.verbsim.wire.iwarp.TcpFrame;
import io.verbsim.wire.mad.CmMessage;
import io.verbsim.wire.mad.Mad;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** A reusable view of what faults need to know of a frame. It holds until the frame is passed on. */
final class Packet {
    static final int NONE = Dissector.NONE;

    private final Dissector headers = new Dissector();
    private final Frame rdma = headers.rdma();
    private final TcpFrame segment = headers.segment();
    private final Mad mad = new Mad();
    private final MpaFrame mpa = new MpaFrame();
    private final Ddp ddp = new Ddp();

    Packet read(Transit frame) {
        headers.read(frame);
        return this;
    }

    /** Null for a frame that no adapter would understand. */
    @Nullable
    PacketKind kind() {
        return headers.isRdma() ? rdmaKind() : headers.isTcp() ? tcpKind() : null;
    }

    int psn() {
        return headers.isRdma() ? rdma.bth().psn() : NONE;
    }

    int destinationQp() {
        return headers.destinationQp();
    }

    int sourceQp() {
        return headers.sourceQp();
    }

    Dice.Kind numbering() {
        if (!headers.isRdma() || rdma.opcode().service() != Opcode.Service.RC) {
            return Dice.Kind.COUNTED;
        }
        if (rdma.opcode() == Opcode.RC_ACKNOWLEDGE) {
            return rdma.aeth().isAck() ? Dice.Kind.ACK : Dice.Kind.COUNTED;
        }
        return rdma.opcode().isResponse() ? Dice.Kind.RESPONSE : Dice.Kind.REQUEST;
    }

    /** Only an acknowledge has one. */
    int msn() {
        return rdma.aeth().msn();
    }

    /** The LID or the IPv4 address that it is for. */
    int destination() {
        if (!headers.isRdma()) {
            return headers.isTcp() ? segment.ip().destination() : 0;
        }
        return rdma.linkLayer() == LinkLayer.INFINIBAND
                ? rdma.lrh().destination()
                : rdma.ip().destination();
    }

    boolean hasTcpPorts(int source, int destination) {
        return headers.isTcp()
                && segment.tcp().sourcePort() == source
                && segment.tcp().destinationPort() == destination;
    }

    /** Whether it is addressed to this node alone. */
    boolean isFor(Node node) {
        PortAddress address = node.address();
        if (!headers.isRdma()) {
            return headers.isTcp() && segment.ethernet().destination() == address.mac();
        }
        return rdma.linkLayer() == LinkLayer.INFINIBAND
                ? rdma.lrh().destination() == address.lid()
                : rdma.ethernet().destination() == address.mac();
    }

    /** Flips a bit of the payload, or else of what ends the headers, so that the frame still reaches its receiver. */
    void flipBit(Transit frame, RandomGenerator random) {
        int start = frame.offset();
        int length = frame.length();
        if (headers.isRdma()) {
            start = rdma.payloadOffset();
            length = rdma.payloadLength() > 0 ? rdma.payloadLength() : Frame.ICRC_LENGTH;
        } else if (headers.isTcp()) {
            length = segment.payloadLength() > 0 ? segment.payloadLength() : Integer.BYTES;
            start = segment.payloadOffset() + segment.payloadLength() - length;
        }
        if (length > 0) {
            int at = start + random.nextInt(length);
            frame.buffer().setByte(at, frame.buffer().getByte(at) ^ (1 << random.nextInt(Byte.SIZE)));
        }
    }

    private PacketKind rdmaKind() {
        if (rdma.opcode() == Opcode.RC_ACKNOWLEDGE && !rdma.aeth().isAck()) {
            return rdma.aeth().isRnrNak() ? PacketKind.RNR_NAK : PacketKind.NAK;
        }
        CmMessage message = null;
        if (sourceQp() != NONE && destinationQp() == Mad.GSI_QP && rdma.payloadLength() == Mad.LENGTH) {
            mad.wrap(rdma.buffer(), rdma.payloadOffset());
            message = CmMessage.of(mad);
        }
        return message != null ? PacketKind.of(message) : PacketKind.of(rdma.opcode());
    }

    /** The adapters start each segment with an FPDU, so no stream has to be followed. */
    private @Nullable PacketKind tcpKind() {
        Tcp tcp = segment.tcp();
        int length = segment.payloadLength();
        if (tcp.has(Tcp.RST)) {
            return PacketKind.RST;
        }
        if (length == 0) {
            return tcp.has(Tcp.SYN) ? PacketKind.SYN : tcp.has(Tcp.FIN) ? PacketKind.FIN : PacketKind.TCP_ACK;
        }
        mpa.wrap(segment.buffer(), segment.payloadOffset());
        if (length >= MpaFrame.LENGTH && (mpa.isRequest() || mpa.isReply())) {
            return mpa.isRequest() ? PacketKind.MPA_REQUEST : PacketKind.MPA_REPLY;
        }
        ddp.wrap(segment.buffer(), segment.payloadOffset() + Fpdu.HEADER_LENGTH);
        RdmapOpcode opcode = length >= Fpdu.HEADER_LENGTH + Ddp.TAGGED_LENGTH ? RdmapOpcode.of(ddp.opcode()) : null;
        return opcode == null ? null : PacketKind.of(opcode);
    }
}
