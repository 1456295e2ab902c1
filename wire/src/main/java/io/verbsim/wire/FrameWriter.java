package io.verbsim.wire;

import io.netty.buffer.ByteBuf;

/** Lays out frames from one port, in place. */
public final class FrameWriter {
    private final PortAddress source;
    private final Frame frame;
    private int identification;

    public FrameWriter(PortAddress source) {
        this(source, new Frame());
    }

    /** @param frame the view that {@link #begin} returns, which writers may share if one is done before the next begins */
    public FrameWriter(PortAddress source, Frame frame) {
        this.source = source;
        this.frame = frame;
    }

    /**
     * Writes the headers up to the BTH and zeroes those after it. The caller fills in the PSN, the flags, the extended
     * headers and the payload, and then calls {@link Frame#seal}. The buffer needs room for the payload and {@link
     * Frame#MAX_OVERHEAD}.
     */
    public Frame begin(
            ByteBuf buffer,
            int offset,
            AddressVector to,
            int sourceQp,
            int destinationQp,
            Opcode opcode,
            int payloadLength) {
        frame.wrap(source.linkLayer(), buffer, offset);
        if (source.linkLayer() == LinkLayer.ETHERNET) {
            frame.ethernet().write(to.mac, source.mac(), to.vlan, to.serviceLevel & 7, Ethernet.TYPE_IPV4);
            frame.locateHeaders();
            writeIpAndUdp(
                    to,
                    to.udpSourcePort != 0 ? to.udpSourcePort : Udp.entropyPort(to.flowLabel, sourceQp, destinationQp),
                    frame.locatePayload(opcode, payloadLength));
        } else {
            buffer.setLong(offset, 0);
            frame.lrh().nextHeader(to.global ? Lrh.NEXT_GRH : Lrh.NEXT_BTH);
            frame.locateHeaders();
            writeLrhAndGrh(to, frame.locatePayload(opcode, payloadLength));
        }
        Bth bth = frame.bth();
        for (int at = bth.offset(); at < frame.payloadOffset(); at += Integer.BYTES) {
            buffer.setInt(at, 0);
        }
        // A QP that has no alternate path is in the migrated state.
        bth.opcode(opcode.code())
                .migrated(true)
                .padCount(-payloadLength & 3)
                .partitionKey(Bth.DEFAULT_PARTITION_KEY)
                .destinationQp(destinationQp);
        return frame;
    }

    private void writeIpAndUdp(AddressVector to, int sourcePort, int end) {
        frame.ip()
                .versionAndLength(Ipv4.VERSION_4_NO_OPTIONS)
                .typeOfService(to.trafficClass)
                .totalLength(end - frame.ip().offset())
                .identification(++identification)
                .fragment(Ipv4.DONT_FRAGMENT)
                .timeToLive(to.hopLimit)
                .protocol(Ipv4.PROTOCOL_UDP)
                .source(source.ipv4())
                .destination((int) to.gidLow);
        frame.udp()
                .sourcePort(sourcePort)
                .destinationPort(Udp.ROCE_V2_PORT)
                .length(end - frame.udp().offset())
                .checksum(0);
    }

    private void writeLrhAndGrh(AddressVector to, int end) {
        frame.lrh()
                .serviceLevel(to.serviceLevel)
                .destination(to.lid)
                .packetLength(end - frame.lrh().offset())
                .source(source.lid());
        if (to.global) {
            frame.grh()
                    .flow(to.trafficClass, to.flowLabel)
                    .payloadLength(end - frame.bth().offset())
                    .nextHeader(Grh.NEXT_BTH)
                    .hopLimit(to.hopLimit)
                    .sourceHigh(source.gid().high())
                    .sourceLow(source.gid().low())
                    .destinationHigh(to.gidHigh)
                    .destinationLow(to.gidLow);
        }
    }
}
