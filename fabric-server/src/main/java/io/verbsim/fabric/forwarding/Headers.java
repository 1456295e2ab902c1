package io.verbsim.fabric.forwarding;

import io.netty.util.collection.IntObjectMap;
import io.verbsim.fabric.membership.Directory;
import io.verbsim.fabric.membership.Node;
import io.verbsim.runtime.link.Link;
import io.verbsim.wire.Ethernet;
import io.verbsim.wire.Frame;
import io.verbsim.wire.Gid;
import io.verbsim.wire.Grh;
import io.verbsim.wire.Ipv4;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.Lrh;
import io.verbsim.wire.Mac;
import io.verbsim.wire.PortAddress;
import io.verbsim.wire.iwarp.Tcp;
import org.jspecify.annotations.Nullable;

/** Reads from a frame's own headers where it is going. It checks no checksum, which is the receiver's job. */
final class Headers {
    /** What 4200 bytes of IP, the Ethernet MTU that carries RoCE's 4096, leave TCP beyond that payload. */
    private static final int TCP_ALLOWANCE = 64;

    /** Every IPv4 network carries a segment of this size, whatever its MTU means to verbs. */
    private static final int TCP_MIN_MSS = 536;

    private final Directory directory;
    private final IntObjectMap<Station> hostsByIpv4;
    private final Ethernet ethernet = new Ethernet();
    private final Ipv4 ip = new Ipv4();
    private final Lrh lrh = new Lrh();
    private final Grh grh = new Grh();
    private final Dissector inner = new Dissector();

    Headers(Directory directory, IntObjectMap<Station> hostsByIpv4) {
        this.directory = directory;
        this.hostsByIpv4 = hostsByIpv4;
    }

    /** Sets the frame's destination, unless it is multicast, or returns why it can go nowhere. */
    @Nullable
    DropCause resolve(Transit frame) {
        DropCause cause = frame.linkLayer() == LinkLayer.ETHERNET ? resolveEthernet(frame) : resolveInfiniband(frame);
        Node to = frame.destination == null ? null : frame.destination.node();
        return to != null && to.address().linkLayer() != frame.linkLayer() ? DropCause.LINK_LAYER_MISMATCH : cause;
    }

    /** Whether a multicast frame is for the link layer and the VLAN of this node. */
    boolean floodReaches(Transit frame, Node node) {
        ethernet.wrap(frame.buffer(), frame.offset());
        return node.address().linkLayer() == frame.linkLayer()
                && (frame.linkLayer() == LinkLayer.INFINIBAND || node.address().vlan() == ethernet.vlan());
    }

    /** The two hosts, and the ports of UDP or TCP, or on InfiniBand the destination QP. */
    long flow(Transit frame, Node to) {
        int connection = 0;
        read(frame);
        if (inner.isRdma()) {
            connection =
                    frame.linkLayer() == LinkLayer.ETHERNET ? inner.rdma().udp().sourcePort() : inner.destinationQp();
        } else if (inner.isTcp()) {
            Tcp tcp = inner.segment().tcp();
            connection = (tcp.sourcePort() << Short.SIZE) | tcp.destinationPort();
        }
        int hosts =
                (frame.source().address().ipv4() << Short.SIZE) ^ to.address().ipv4();
        return ((long) hosts << Integer.SIZE) | Integer.toUnsignedLong(connection);
    }

    /** Of the frame whose {@link #flow} was asked last. */
    boolean wasUntaggedRoce() {
        return inner.isRdma()
                && inner.rdma().linkLayer() == LinkLayer.ETHERNET
                && !inner.rdma().ethernet().tagged();
    }

    /** Whether it only acknowledges, or is a CNP, and so belongs to a flow in the other direction. */
    boolean isAnswer(Transit frame) {
        if (frame.payloadLength == Transit.UNREAD) {
            read(frame);
        }
        return frame.answer;
    }

    /** What counts against an MTU. */
    int payloadLength(Transit frame) {
        if (frame.payloadLength == Transit.UNREAD) {
            read(frame);
        }
        return frame.payloadLength;
    }

    private void read(Transit frame) {
        if (inner.read(frame).isRdma()) {
            frame.payloadLength = inner.rdma().payloadLength();
            frame.answer =
                    inner.rdma().opcode().isResponse() && !inner.rdma().opcode().carriesPayload();
        } else if (inner.isTcp()) {
            int length = inner.segment().payloadLength();
            frame.payloadLength = length <= TCP_MIN_MSS ? 0 : length - TCP_ALLOWANCE;
            frame.answer = length == 0;
        } else {
            frame.payloadLength = frame.length() - Frame.MAX_OVERHEAD;
            frame.answer = frame.length() <= Link.HEADERS_LENGTH;
        }
    }

    private @Nullable DropCause resolveEthernet(Transit frame) {
        int length = frame.length();
        ethernet.wrap(frame.buffer(), frame.offset());
        if (length < Ethernet.LENGTH || length < ethernet.length()) {
            return DropCause.RUNT_FRAME;
        }
        ip.wrap(frame.buffer(), frame.offset() + ethernet.length());
        boolean hasIp = ethernet.type() == Ethernet.TYPE_IPV4 && length >= ethernet.length() + Ipv4.LENGTH;
        PortAddress source = frame.source().address();
        long mac = ethernet.destination();
        if (ethernet.source() != source.mac() || (hasIp && ip.source() != source.ipv4())) {
            return DropCause.FORGED_SOURCE;
        }
        if (Mac.isMulticast(mac)) {
            return null;
        }
        frame.destination = Mac.ofIpv4((int) mac) == mac ? hostsByIpv4.get((int) mac) : null;
        return frame.destination == null ? DropCause.UNKNOWN_DESTINATION : null;
    }

    private @Nullable DropCause resolveInfiniband(Transit frame) {
        if (frame.length() < Lrh.LENGTH) {
            return DropCause.RUNT_FRAME;
        }
        lrh.wrap(frame.buffer(), frame.offset());
        grh.wrap(frame.buffer(), frame.offset() + Lrh.LENGTH);
        boolean hasGrh = lrh.nextHeader() == Lrh.NEXT_GRH && frame.length() >= Lrh.LENGTH + Grh.LENGTH;
        PortAddress source = frame.source().address();
        Gid gid = source.gid();
        if (lrh.source() != source.lid()
                || (hasGrh && (grh.sourceHigh() != gid.high() || grh.sourceLow() != gid.low()))) {
            return DropCause.FORGED_SOURCE;
        }
        if (Lrh.isMulticast(lrh.destination())) {
            return null;
        }
        Node to = directory.byLid(lrh.destination());
        if (to == null && hasGrh) {
            to = ethernetNodeInGrh();
        }
        frame.destination = to == null ? null : hostsByIpv4.get(to.address().ipv4());
        return to == null ? DropCause.UNKNOWN_DESTINATION : null;
    }

    /** An Ethernet port has no LID, so only the GRH can show that a frame was meant for one. */
    private @Nullable Node ethernetNodeInGrh() {
        Node node = directory.byGid(new Gid(grh.destinationHigh(), grh.destinationLow()));
        return node != null && node.address().linkLayer() == LinkLayer.ETHERNET ? node : null;
    }
}
