package io.verbsim.agent.device.hns.format;

import io.verbsim.agent.device.format.Layout;
import io.verbsim.agent.device.format.QpSpec;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.QpType;

/**
 * All that the adapter is told about a QP.
 *
 * @param ext the extended SGE ring; it has no slots if {@code extPerWqe} is 0
 * @param recv has no slots if the QP uses an SRQ
 * @param recvRecord where the head of the receive queue is kept, or {@link Doorbell#NO_RECORD}
 * @param inlineReceives whether a short message may be stored over its receive WQE
 */
public record QpLayout(
        int number,
        int pd,
        boolean datagram,
        boolean signalAll,
        QpGeometry geometry,
        Ring send,
        Ring ext,
        Ring recv,
        long sendRecord,
        long recvRecord,
        boolean inlineReceives)
        implements Layout.OfQp {
    /** The rings of one buffer. */
    public static QpLayout at(
            long buffer, QpSpec spec, QpGeometry sizes, long sendRecord, long recvRecord, boolean inlineReceives) {
        return new QpLayout(
                spec.number(),
                spec.pd(),
                spec.type() == QpType.QP_TYPE_UD,
                spec.signalAll(),
                sizes,
                new Ring(buffer, sizes.sendDepth(), SendHeader.WQE_LENGTH),
                new Ring(buffer + sizes.extOffset(), sizes.extSlots(), DataSegment.LENGTH),
                new Ring(buffer + sizes.recvOffset(), sizes.recvDepth(), sizes.recvStride()),
                sendRecord,
                recvRecord,
                inlineReceives);
    }

    @Override
    public QpCap granted() {
        return QpCap.newBuilder()
                .setMaxSendWr(send.slots())
                .setMaxSendSge(geometry.maxSendSge())
                .setMaxInlineData(geometry.maxInline())
                .setMaxRecvWr(recv.slots())
                .setMaxRecvSge(ScatterList.maxSge(recv))
                .build();
    }

    public int extPerWqe() {
        return geometry.extPerWqe();
    }

    public int segmentsInWqe() {
        return datagram ? 0 : ConnectedWqe.SEGMENTS;
    }

    public int inlineInWqe() {
        return datagram ? DatagramWqe.MAX_INLINE : ConnectedWqe.MAX_INLINE;
    }

    public int extBytesPerWqe() {
        return extPerWqe() * DataSegment.LENGTH;
    }
}
