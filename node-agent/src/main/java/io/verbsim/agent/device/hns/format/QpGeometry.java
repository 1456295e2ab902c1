package io.verbsim.agent.device.hns.format;

import io.verbsim.agent.device.format.QpSpec;
import io.verbsim.agent.device.format.Sizes;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.QpType;

/**
 * The sizes of a QP's rings. One buffer holds the send ring, the extended SGE ring and the receive ring, each in whole
 * pages.
 *
 * @param extPerWqe the most extended slots that a WQE takes
 * @param recvDepth 0 if the QP uses an SRQ
 */
public record QpGeometry(int sendDepth, int extPerWqe, int maxSendSge, int maxInline, int recvDepth, int recvSegments) {
    private static final int PAGE = 4096;

    public static QpGeometry of(QpSpec spec) {
        QpCap cap = spec.cap();
        boolean datagram = spec.type() == QpType.QP_TYPE_UD;
        int inWqe = datagram ? 0 : ConnectedWqe.SEGMENTS;
        int inline = cap.getMaxInlineData() == 0
                ? 0
                : Math.min(Sizes.powerOfTwo(cap.getMaxInlineData()), HnsLimits.MAX_INLINE);
        boolean masked =
                spec.operations().stream().map(WqeOpcode::of).anyMatch(opcode -> opcode != null && opcode.isMasked());
        int least = datagram ? Math.max(1, inline / DataSegment.LENGTH) : masked ? 1 : 0;
        int needed = Math.max(least, cap.getMaxSendSge() - inWqe);
        int ext = needed == 0 ? 0 : Sizes.powerOfTwo(needed);
        return new QpGeometry(
                depth(cap.getMaxSendWr()),
                ext,
                Math.min(HnsLimits.MAX_SGE, inWqe + ext),
                datagram ? inline : Math.max(ConnectedWqe.MAX_INLINE, ext * DataSegment.LENGTH),
                spec.usesSrq() ? 0 : depth(cap.getMaxRecvWr()),
                ScatterList.segmentsFor(spec.usesSrq() ? 0 : cap.getMaxRecvSge()));
    }

    /** The sizes that libhns has chosen. Its extended ring is for SGEs alone, so inline data must fit the WQE. */
    public static QpGeometry ofUser(QpCap cap, int sendDepth) {
        int beyond = cap.getMaxSendSge() - ConnectedWqe.SEGMENTS;
        return new QpGeometry(
                sendDepth,
                beyond > 0 ? Sizes.powerOfTwo(beyond) : 0,
                cap.getMaxSendSge(),
                ConnectedWqe.MAX_INLINE,
                cap.getMaxRecvWr() == 0 ? 0 : depth(cap.getMaxRecvWr()),
                ScatterList.segmentsFor(cap.getMaxRecvSge()));
    }

    public int extSlots() {
        return extPerWqe == 0 ? 0 : Math.max(PAGE / DataSegment.LENGTH, sendDepth * extPerWqe);
    }

    public int extOffset() {
        return Sizes.align(sendDepth * SendHeader.WQE_LENGTH, PAGE);
    }

    public int recvOffset() {
        return extOffset() + Sizes.align(extSlots() * DataSegment.LENGTH, PAGE);
    }

    public int recvStride() {
        return recvSegments * DataSegment.LENGTH;
    }

    public int bufferBytes() {
        return recvOffset() + Sizes.align(recvDepth * recvStride(), PAGE);
    }

    private static int depth(int asked) {
        return Sizes.powerOfTwo(Math.max(HnsLimits.MIN_DEPTH, asked));
    }
}
