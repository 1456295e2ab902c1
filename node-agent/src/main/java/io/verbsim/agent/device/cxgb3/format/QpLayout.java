package io.verbsim.agent.device.cxgb3.format;

import io.verbsim.agent.device.format.DeviceCause;
import io.verbsim.agent.device.format.Layout;
import io.verbsim.agent.device.format.QpSpec;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.device.format.Sizes;
import io.verbsim.agent.memory.Heap;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.QpType;

/**
 * Where the memory of a QP lies. The ring has no consumer index, and either queue may lap it while the other waits, so
 * the adapter copies each WQE into a table that the driver never touches.
 *
 * @param kernel whether it follows the kernel driver rather than the user driver
 */
public record QpLayout(
        int number,
        int pd,
        CqLayout sendCq,
        CqLayout receiveCq,
        boolean kernel,
        Ring ring,
        Ring sendTable,
        Ring receiveTable)
        implements Layout.OfQp {
    private static final int MIN_RECEIVES = 16;
    private static final int KERNEL_DOORBELL = 1 << 31;

    /** Flit 13 of slot 0, which no WQE of a user QP is long enough to reach. */
    public static final int ERROR_WORD = 104;

    public static QpLayout allocate(Heap rings, QpSpec spec, CqLayout sendCq, CqLayout receiveCq) {
        if (spec.type() != QpType.QP_TYPE_RC) {
            throw Refused.invalid(DeviceCause.UNSUPPORTED_OPERATION, "cxgb3 has no %s QPs", Words.name(spec.type()));
        }
        QpCap cap = spec.cap();
        Cxgb3Limits.require(
                DeviceCause.QUEUE_TOO_LARGE,
                "max_recv_wr",
                Integer.toUnsignedLong(cap.getMaxRecvWr()),
                Cxgb3Limits.MAX_QP_WR);
        Cxgb3Limits.require(
                DeviceCause.QUEUE_TOO_LARGE,
                "max_inline_data",
                Integer.toUnsignedLong(cap.getMaxInlineData()),
                Cxgb3Limits.MAX_INLINE);
        boolean kernel = spec.operations().stream()
                .anyMatch(verb -> Operation.require(verb.getNumber()).kernelOnly());
        int sends = Sizes.powerOfTwo(cap.getMaxSendWr());
        int receives = Math.max(MIN_RECEIVES, Sizes.powerOfTwo(cap.getMaxRecvWr() + 1));
        int slots = Sizes.powerOfTwo(receives + (kernel ? 2 * sends : sends));
        long address = rings.allocate(
                (long) (slots + receives) * WqeHeader.SLOT + (long) sends * WqeBuffer.LENGTH + Long.BYTES);
        Ring ring = new Ring(address, slots, WqeHeader.SLOT);
        Ring sendTable = new Ring(ring.end(), sends, WqeBuffer.LENGTH);
        return new QpLayout(
                spec.number(),
                spec.pd(),
                sendCq,
                receiveCq,
                kernel,
                ring,
                sendTable,
                new Ring(sendTable.end(), receives, WqeHeader.SLOT));
    }

    @Override
    public QpCap granted() {
        return QpCap.newBuilder()
                .setMaxSendWr(sendTable.slots())
                .setMaxRecvWr(receiveTable.slots() - 1)
                .setMaxSendSge(Cxgb3Limits.MAX_SGE)
                .setMaxRecvSge(Cxgb3Limits.MAX_SGE)
                .setMaxInlineData(Cxgb3Limits.MAX_INLINE)
                .build();
    }

    long statusWords() {
        return receiveTable.end();
    }

    public long doorbell() {
        return Doorbell.of(kernel ? KERNEL_DOORBELL | number : number, 0);
    }

    /** Where a user QP keeps its queue-in-error flag. */
    long errorWord() {
        return ring.address() + ERROR_WORD;
    }
}
