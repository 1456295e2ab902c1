package io.verbsim.agent.device.mlx4;

import io.verbsim.agent.device.Ring;
import io.verbsim.agent.device.Sizes;
import io.verbsim.agent.memory.Heap;

/**
 * The producer's end of a send ring: owner bits, padding and stamps. The hardware prefetches beyond the producer, so
 * each chunk there is stamped with a first word that cannot pass for part of a valid WQE.
 */
final class SendRing {
    private static final int STAMP = -1;

    private final QpProfile qp;
    private final Heap rings;
    private final Ring ring;
    private final SqGeometry sq;
    private final WqeDraft draft;
    private int producer;

    /** In shrunk mode: the first slot not yet stamped for its next lap, and the first that is still in use. */
    private int stamped;

    private int released;

    SendRing(QpProfile qp, WqeDraft draft) {
        this.qp = qp;
        this.rings = qp.rings();
        this.ring = qp.layout().send();
        this.sq = qp.sq();
        this.draft = draft;
    }

    /** Makes every slot invalid for the first lap, and starts from the first. */
    void reset() {
        producer = 0;
        released = 0;
        stamped = sq.spare();
        for (int index = 0; index < ring.slots(); index++) {
            if (shrunk()) {
                stampWholeSlot(index);
            } else {
                draft.begin(rings, ring.addressOf(index), ring.stride()).size(ring.stride(), false);
                draft.publish(ControlSegment.OWNER);
                stampOldWqe(index);
            }
        }
    }

    /** Whether a request may take several slots. */
    boolean shrunk() {
        return sq.slotsPerWr() > 1;
    }

    long nextAddress() {
        return ring.addressOf(producer);
    }

    /** Hands over the drafted WQE, and returns the index at which it ends. */
    int publish(WqeOpcode opcode) {
        if (!shrunk()) {
            publish(opcode.code(), 1);
            stampOldWqe(producer - 1 + sq.spare());
            return producer;
        }
        publish(opcode.code(), Sizes.units(draft.length(), ring.stride()));
        int end = producer;
        if (ring.slotsToEnd(producer) < sq.slotsPerWr()) {
            padToEnd();
        }
        // Padding can take a full queue into its spare slots. Stamps then wait, or they would hit the oldest WQE.
        while (stamped - producer < sq.spare() && stamped - released < ring.slots()) {
            stampWholeSlot(stamped++);
        }
        return end;
    }

    /** In shrunk mode: the adapter is done with all slots before the index. */
    void release(int end) {
        released = end;
    }

    /** A WQE never wraps, so a NOP takes the last slots when the largest WQE would not fit in them. */
    private void padToEnd() {
        int slots = ring.slotsToEnd(producer);
        int size = slots * ring.stride();
        ControlSegment control = draft.begin(rings, nextAddress(), size);
        control.flags(0);
        control.size(size, false);
        if (qp.format() == WqeFormat.DATAGRAM) {
            draft.addDatagram().clear(qp.config().port(), qp.layout().pd());
        }
        int rest = size - draft.length();
        if (rest > 0) {
            draft.addData().writeInlineHeader(rest - DataSegment.INLINE_HEADER);
        }
        publish(WqeOpcode.NOP | ControlSegment.NO_ERROR_COMPLETION, slots);
    }

    private void publish(int opcodeBits, int slots) {
        draft.publish(opcodeBits | (ring.onOddLap(producer) ? ControlSegment.OWNER : 0));
        producer += slots;
    }

    /** The owner bit of the last lap covers the first chunk, and chunks that the old WQE left alone keep their stamp. */
    private void stampOldWqe(int index) {
        if (ring.stride() > SqGeometry.CHUNK) {
            long address = ring.addressOf(index);
            int size = ControlSegment.sizeOf(rings.readInt(address + ControlSegment.SIZE_WORD));
            for (int at = SqGeometry.CHUNK; at < Math.min(size, ring.stride()); at += SqGeometry.CHUNK) {
                rings.writeInt(address + at, STAMP);
            }
        }
    }

    /** Any slot may become the start of a WQE, so its stamp has the wrong owner bit for the index. */
    private void stampWholeSlot(int index) {
        int stamp = ring.onOddLap(index) ? STAMP & ~ControlSegment.OWNER : STAMP;
        for (int at = 0; at < ring.stride(); at += SqGeometry.CHUNK) {
            rings.writeInt(ring.addressOf(index) + at, stamp);
        }
    }
}
