package io.verbsim.agent.device.mlx4.format;

import io.verbsim.agent.device.format.Layout;
import io.verbsim.agent.device.format.QpSpec;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.device.format.Sizes;
import io.verbsim.v1.QpCap;
import io.verbsim.wire.LinkLayer;

/**
 * All that the adapter is told about the rings of a QP.
 *
 * @param number the number in the send doorbell
 * @param recv has no slots if the QP uses an SRQ
 * @param recvRecord the address of the doorbell record that counts receives
 */
public record QpLayout(
        int number, int pd, WqeFormat format, LinkLayer link, Ring send, SqGeometry sq, Ring recv, long recvRecord)
        implements Layout.OfQp {
    /** Where the send doorbell lies in the doorbell page. It has 32 bits. */
    public static final int DOORBELL = 0x14;

    /** Doorbell records and CQEs count WQEs modulo 65536. */
    public static final int COUNTER_MASK = 0xffff;

    /** Firmware keeps the numbers below 64, and the next eight are for QP 0 and QP 1 of two ports. */
    private static final int FIRST_SPECIAL_NUMBER = 64;

    public static final int FIRST_ORDINARY_NUMBER = FIRST_SPECIAL_NUMBER + 8;

    /** Both rings in one buffer. The one with the larger stride goes first, which aligns the slots of both. */
    public static QpLayout at(long buffer, long recvRecord, int number, QpSpec spec, LinkLayer link, SqGeometry sq) {
        int recvSlots = spec.usesSrq() ? 0 : Sizes.powerOfTwo(spec.cap().getMaxRecvWr());
        int recvStride = DataSegment.LENGTH * Sizes.powerOfTwo(spec.cap().getMaxRecvSge());
        boolean recvFirst = recvStride > sq.stride();
        Ring send = new Ring(buffer + (recvFirst ? recvSlots * recvStride : 0), sq.slots(), sq.stride());
        Ring recv = new Ring(recvFirst ? buffer : send.end(), recvSlots, recvStride);
        return new QpLayout(number, spec.pd(), WqeFormat.of(spec), link, send, sq, recv, recvRecord);
    }

    /** The hardware's number for QP 0 or QP 1 of a port. */
    public static int specialNumber(int qpNumber, int port) {
        return FIRST_SPECIAL_NUMBER + 2 * qpNumber + port - 1;
    }

    /** The number by which verbs knows the QP that a send doorbell names. */
    public static int qpNumberOf(long doorbell) {
        int number = (int) doorbell >>> Byte.SIZE;
        return number < FIRST_ORDINARY_NUMBER ? (number - FIRST_SPECIAL_NUMBER) / 2 : number;
    }

    @Override
    public QpCap granted() {
        return QpCap.newBuilder()
                .setMaxSendWr(sq.maxPost())
                .setMaxSendSge(sq.maxSge())
                .setMaxInlineData(sq.maxInline())
                .setMaxRecvWr(recv.slots())
                .setMaxRecvSge(maxRecvSge())
                .build();
    }

    /** The word that rings the send doorbell. It holds no index: owner bits tell how far to go. */
    public int sendDoorbell() {
        return number << Byte.SIZE;
    }

    public int maxRecvSge() {
        return recv.slots() == 0 ? 0 : recv.stride() / DataSegment.LENGTH;
    }

    /** The start of the buffer that the two rings share. */
    public long address() {
        return Math.min(send.address(), recv.address());
    }
}
