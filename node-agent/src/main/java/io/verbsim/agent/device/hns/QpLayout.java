package io.verbsim.agent.device.hns;

import io.verbsim.agent.device.Ring;

/**
 * All that the adapter is told about a QP.
 *
 * @param ext the extended SGE ring; it has no slots if {@code extPerWqe} is 0
 * @param recv has no slots if the QP uses an SRQ
 * @param recvRecord where the head of the receive queue is kept, or {@link Doorbell#NO_RECORD}
 */
record QpLayout(
        int number,
        int pd,
        boolean datagram,
        boolean signalAll,
        Ring send,
        Ring ext,
        int extPerWqe,
        Ring recv,
        long sendRecord,
        long recvRecord) {

    int segmentsInWqe() {
        return datagram ? 0 : ConnectedWqe.SEGMENTS;
    }

    int inlineInWqe() {
        return datagram ? DatagramWqe.MAX_INLINE : ConnectedWqe.MAX_INLINE;
    }

    int extBytesPerWqe() {
        return extPerWqe * DataSegment.LENGTH;
    }
}
