package io.verbsim.agent.device.hns.format;

import io.verbsim.agent.device.format.Layout;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.v1.QpCap;

/**
 * All that the adapter is told about a QP.
 *
 * @param ext the extended SGE ring; it has no slots if {@code extPerWqe} is 0
 * @param recv has no slots if the QP uses an SRQ
 * @param recvRecord where the head of the receive queue is kept, or {@link Doorbell#NO_RECORD}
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
        long recvRecord)
        implements Layout.OfQp {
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
