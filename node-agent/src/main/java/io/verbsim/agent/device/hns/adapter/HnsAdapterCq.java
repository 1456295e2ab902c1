package io.verbsim.agent.device.hns.adapter;

import io.verbsim.agent.device.adapter.AdapterCq;
import io.verbsim.agent.device.adapter.Backlog;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.dump.QueueView;
import io.verbsim.agent.device.dump.RingDump;
import io.verbsim.agent.device.hns.format.CqEntry;
import io.verbsim.agent.device.hns.format.CqLayout;
import io.verbsim.agent.device.hns.format.CqeDump;
import io.verbsim.agent.device.hns.format.Doorbell;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.v1.RingRecord;

/** The hardware end of a CQ. All that it knows of the consumer comes from doorbells and their record. */
public final class HnsAdapterCq implements AdapterCq {
    private final AddressSpace rings;
    private final CqLayout layout;
    private final DoorbellCounter consumed;
    private final CqEntry entry = new CqEntry();
    private final Backlog backlog = new Backlog();
    private int producer;
    /** The consumer index as last read. It only moves forward, so it is read again only when the ring seems full. */
    private int consumer;

    private int armSequence = Doorbell.FIRST_SEQUENCE;
    private boolean armed;
    private boolean armedForAny;
    /** The producer index at the latest event, and after the latest solicited entry. */
    private int announced;

    private int solicited;

    /** The producer index goes on from {@code start}. */
    public HnsAdapterCq(AddressSpace rings, CqLayout layout, int start) {
        this.rings = rings;
        this.layout = layout;
        this.consumed = new DoorbellCounter(rings, Doorbell.CQ_CONSUMED, layout.record());
        this.producer = start;
        this.consumer = start;
        this.announced = start;
        this.solicited = start;
        consumed.startAt(start);
    }

    /**
     * Arming fires at once for the unpolled entries that have come since the latest event. A request for any completion
     * outranks a later one for solicited completions.
     */
    @Override
    public boolean onDoorbell(long word) {
        if (consumed.onDoorbell(word)
                || !Doorbell.CQ_ARM.isCommandOf(word)
                || !Doorbell.hasSequence(word, armSequence)) {
            return false;
        }
        armed = true;
        armedForAny |= !Doorbell.isSolicitedOnly(word);
        int unpolled =
                (producer - Doorbell.CQ_ARM.counter(word)) & (2 * layout.ring().slots() - 1);
        int fresh = (int) Math.min(unpolled, Integer.toUnsignedLong(producer - announced));
        boolean behind = backlog.onArm(producer, unpolled);
        return fire(armedForAny ? fresh > 0 || behind : Integer.compareUnsigned(producer - solicited, fresh) < 0);
    }

    @Override
    public int unannounced() {
        return armedForAny ? unpolled() : 0;
    }

    @Override
    public QueueView.OfCq view() {
        return this::dump;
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
        solicited = cqe.isSolicited() ? producer : solicited;
        return fire(armedForAny || (armed && cqe.isSolicited()));
    }

    private RingRecord dump(int qpNumber, boolean datagram, int limit) {
        int polled = producer - unpolled();
        return new RingDump("CQ", layout.ring(), producer, limit)
                .consumer(polled)
                .walk(index -> {
                    entry.load(rings, layout.ring(), index);
                    return entry.qpNumber() == qpNumber
                            ? CqeDump.of(rings, layout.ring(), index, entry, datagram)
                                    .outstanding(index - polled >= 0)
                            : null;
                })
                .build();
    }

    @Override
    public int unpolled() {
        return Doorbell.CQ_CONSUMED.wrap(producer - consumed.read());
    }

    private boolean fire(boolean fires) {
        if (fires) {
            announced = producer;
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
