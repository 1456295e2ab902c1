package io.verbsim.agent.device.mlx4;

import io.verbsim.agent.device.Ring;
import io.verbsim.wire.LinkLayer;

/**
 * All that the adapter is told about the rings of a QP.
 *
 * @param number the number in the send doorbell
 * @param recv has no slots if the QP uses an SRQ
 * @param recvRecord the address of the doorbell record that counts receives
 */
record QpLayout(
        int number, int pd, WqeFormat format, LinkLayer link, Ring send, int maxWqeBytes, Ring recv, long recvRecord) {
    /** Doorbell records and CQEs count WQEs modulo 65536. */
    static final int COUNTER_MASK = 0xffff;

    /** Firmware keeps the numbers below 64, and the next eight are for QP 0 and QP 1 of two ports. */
    private static final int FIRST_SPECIAL_NUMBER = 64;

    static final int FIRST_ORDINARY_NUMBER = FIRST_SPECIAL_NUMBER + 8;

    /** The hardware's number for QP 0 or QP 1 of a port. */
    static int specialNumber(int qpNumber, int port) {
        return FIRST_SPECIAL_NUMBER + 2 * qpNumber + port - 1;
    }

    /** The word that rings the send doorbell. It holds no index: owner bits tell how far to go. */
    int sendDoorbell() {
        return number << Byte.SIZE;
    }

    int maxRecvSge() {
        return recv.slots() == 0 ? 0 : recv.stride() / DataSegment.LENGTH;
    }

    /** The start of the buffer that the two rings share. */
    long address() {
        return Math.min(send.address(), recv.address());
    }
}
