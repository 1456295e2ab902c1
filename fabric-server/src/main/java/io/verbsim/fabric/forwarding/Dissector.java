package io.verbsim.fabric.forwarding;

import io.verbsim.v1.IncidentRecord;
import io.verbsim.wire.Frame;
import io.verbsim.wire.Gid;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.Opcode;
import io.verbsim.wire.iwarp.TcpFrame;

/** A reusable view of a frame as an RDMA packet, a TCP segment or neither. It checks no checksum. */
public final class Dissector {
    /** Stands for a field that the frame does not have. */
    public static final int NONE = -1;

    private final Frame rdma = new Frame();
    private final TcpFrame segment = new TcpFrame();
    private boolean isRdma;
    private boolean isTcp;

    public Dissector read(Transit frame) {
        isRdma = rdma.parse(frame.linkLayer(), frame.buffer(), frame.offset(), frame.length()) == null;
        isTcp = !isRdma
                && frame.linkLayer() == LinkLayer.ETHERNET
                && segment.parse(frame.buffer(), frame.offset(), frame.length()) == null;
        return this;
    }

    public boolean isRdma() {
        return isRdma;
    }

    /** Has a meaning only if {@link #isRdma}. */
    public Frame rdma() {
        return rdma;
    }

    public boolean isTcp() {
        return isTcp;
    }

    /** Has a meaning only if {@link #isTcp}. */
    public TcpFrame segment() {
        return segment;
    }

    public int destinationQp() {
        return isRdma ? rdma.bth().destinationQp() : NONE;
    }

    /** Only a datagram names it. */
    public int sourceQp() {
        return isRdma && rdma.opcode().has(Opcode.Extension.DETH) ? rdma.deth().sourceQp() : NONE;
    }

    /**
     * Fills in that by which an explanation finds the incident. Its peer is the frame's destination, since that is the
     * only QP that a connected frame names.
     */
    IncidentRecord.Builder describe(IncidentRecord.Builder incident) {
        if (isTcp) {
            return incident.setOperation("TCP")
                    .setPeerGid(Gid.ofIpv4(segment.ip().destination()).toString())
                    .setTcpPort(segment.tcp().sourcePort())
                    .setPeerTcpPort(segment.tcp().destinationPort());
        }
        if (!isRdma) {
            return incident;
        }
        incident.setService(rdma.opcode().service().name())
                .setOperation(rdma.opcode().name())
                .setPsn(rdma.bth().psn())
                .setPeerQpNum(destinationQp());
        if (sourceQp() != NONE) {
            incident.setQpNum(sourceQp());
        }
        if (rdma.linkLayer() == LinkLayer.ETHERNET) {
            return incident.setPeerGid(Gid.ofIpv4(rdma.ip().destination()).toString());
        }
        if (rdma.hasGrh()) {
            incident.setPeerGid(new Gid(rdma.grh().destinationHigh(), rdma.grh().destinationLow()).toString());
        }
        return incident.setPeerLid(rdma.lrh().destination());
    }
}
