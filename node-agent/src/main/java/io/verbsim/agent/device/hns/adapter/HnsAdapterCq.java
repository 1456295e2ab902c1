package io.verbsim.agent.device.hns.adapter;

import io.verbsim.agent.device.adapter.AdapterCq;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.hns.format.CqEntry;
import io.verbsim.agent.device.hns.format.CqLayout;
import io.verbsim.agent.device.hns.format.Doorbell;
import io.verbsim.agent.memory.AddressSpace;

/** The hardware end of a CQ. All that it knows of the consumer comes from doorbells and their record. */
public final class HnsAdapterCq implements AdapterCq {
    private final AddressSpace rings;
    private final CqLayout layout;
    private final DoorbellCounter consumed;
    private final CqEntry entry = new CqEntry();
    private int producer;
    /** The consumer index as last read. It only moves forward, so it is read again only when the ring seems full. */
    private int consumer;

    private int armSequence = Doorbell.FIRST_SEQUENCE;
    private boolean armed;
    private boolean armedForAny;

    /** The producer index goes on from {@code start}. */
    public HnsAdapterCq(AddressSpace rings, CqLayout layout, int start) {
        this.rings = rings;
        this.layout = layout;
        this.consumed = new DoorbellCounter(rings, Doorbell.CQ_CONSUMED, layout.record());
        this.producer = start;
        this.consumer = start;
        consumed.startAt(start);
    }

    /** A request for any completion outranks a later one for solicited completions. */
    @Override
    public boolean onDoorbell(long word) {
        if (!consumed.onDoorbell(word)
                && Doorbell.CQ_ARM.isCommandOf(word)
                && Doorbell.hasSequence(word, armSequence)) {
            armed = true;
            armedForAny |= !Doorbell.isSolicitedOnly(word);
        }
        return false;
    }

    @Override
    public boolean full() {
        consumer = seemsFull() ? consumed.read() : consumer;
        return seemsFull();
    }

    @Override
    public boolean write(Cqe cqe) {
        entry.encode(cqe);
        entry.publish(rings, layout.ring(), producer++);
        boolean fires = armedForAny || (armed && cqe.isSolicited());
        if (fires) {
            armSequence++;
            armed = false;
            armedForAny = false;
        }
        return fires;
    }

    private boolean seemsFull() {
        return Doorbell.CQ_CONSUMED.wrap(producer - consumer) >= layout.ring().slots();
    }
}
