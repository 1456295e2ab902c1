package io.verbsim.agent.device.cxgb3.driver;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.device.cxgb3.format.Doorbell;
import io.verbsim.agent.device.cxgb3.format.Generation;
import io.verbsim.agent.device.cxgb3.format.WqeBuffer;
import io.verbsim.agent.device.cxgb3.format.WqeHeader;
import io.verbsim.agent.device.format.Ring;

/** The driver's end of the one ring that sends and receives share. */
public final class WorkRing {

    private final QpProfile qp;
    private final Ring ring;
    private int next;
    private int slotsUsed;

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
        qp.context().ring(Doorbell.QP, qp.layout().doorbell());
    }

    /** The count of slots written. */
    public int next() {
        return next;
    }

    int slotsUsed() {
        return slotsUsed;
    }

    /** Empties the ring, and gives the next slot this count. */
    void startAt(int count) {
        for (int slot = 0; slot < slotsUsed; slot++) {
            qp.rings().writeInt(ring.addressOf(slot) + WqeHeader.GENERATION_WORD, 0);
            qp.rings().writeInt(ring.addressOf(slot) + WqeHeader.LAST_WORD, 0);
        }
        qp.status().inError(false);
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
