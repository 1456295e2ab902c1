package io.verbsim.agent.device.cxgb3;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.device.Ring;

/** The driver's end of the one ring that sends and receives share, with the QP's queue-in-error flag. */
final class WorkRing {
    /** Bit 0 of a little-endian word. */
    private static final int IN_ERROR = Integer.reverseBytes(1);

    private final QpProfile qp;
    private final Ring ring;
    private int next;
    private int slotsUsed;

    /** A kernel QP cannot keep the flag in the ring, where the ninth page of a fast-register would land on it. */
    private boolean kernelInError;

    WorkRing(QpProfile qp) {
        this.qp = qp;
        this.ring = qp.layout().ring();
    }

    /** Stores the draft. A fragment goes first, because the adapter starts only from a valid first slot. */
    void publish() {
        WqeBuffer draft = qp.draft();
        boolean fragmented = draft.header.part() != WqeHeader.WHOLE;
        if (fragmented) {
            store(draft.fragment, next + 1);
        }
        store(draft.header, next);
        next += fragmented ? 2 : 1;
    }

    void ringDoorbell() {
        qp.adapter().ringDoorbell(qp.layout().doorbell());
    }

    /** The count of slots written. */
    int next() {
        return next;
    }

    int slotsUsed() {
        return slotsUsed;
    }

    /** How many receives lie at the start of the ring. */
    int leadingReceives() {
        int count = 0;
        while (count < slotsUsed && qp.rings().readInt(ring.addressOf(count)) >>> 24 == WqeHeader.RECEIVE) {
            count++;
        }
        return count;
    }

    boolean inError() {
        return qp.kernel() ? kernelInError : (qp.rings().readInt(qp.layout().errorWord()) & IN_ERROR) != 0;
    }

    void inError(boolean inError) {
        if (qp.kernel()) {
            kernelInError = inError;
        } else if (inError != inError()) {
            qp.rings().writeInt(qp.layout().errorWord(), inError ? IN_ERROR : 0);
        }
    }

    /** Empties the ring, and gives the next slot this count. */
    void startAt(int count) {
        for (int slot = 0; slot < slotsUsed; slot++) {
            qp.rings().writeInt(ring.addressOf(slot) + WqeHeader.GENERATION_WORD, 0);
            qp.rings().writeInt(ring.addressOf(slot) + WqeHeader.LAST_WORD, 0);
        }
        inError(false);
        next = count;
        slotsUsed = 0;
    }

    /** The body, then the header, then the generation again. Flits past the length stay as they were. */
    private void store(WqeHeader slot, int count) {
        long address = ring.addressOf(count);
        ByteBuf bytes = qp.draft().bytes;
        int generation = Generation.at(ring, count);
        slot.generation(generation);
        qp.rings()
                .write(
                        address + WqeHeader.FLIT,
                        bytes,
                        slot.offset() + WqeHeader.FLIT,
                        (slot.flits() - 1) * WqeHeader.FLIT);
        qp.rings().write(address, bytes, slot.offset(), WqeHeader.FLIT);
        qp.rings().writeInt(address + WqeHeader.LAST_WORD, generation);
        slotsUsed = Math.min(slotsUsed + 1, ring.slots());
    }
}
