package io.verbsim.agent.device.mlx4.adapter;

import io.verbsim.agent.device.adapter.AdapterCq;
import io.verbsim.agent.device.adapter.Backlog;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.dump.QueueView;
import io.verbsim.agent.device.dump.RingDump;
import io.verbsim.agent.device.format.DeviceCause;
import io.verbsim.agent.device.format.Layout;
import io.verbsim.agent.device.format.ReceiveOpcode;
import io.verbsim.agent.device.mlx4.format.ArmWord;
import io.verbsim.agent.device.mlx4.format.CqEntry;
import io.verbsim.agent.device.mlx4.format.CqLayout;
import io.verbsim.agent.device.mlx4.format.CqeDump;
import io.verbsim.agent.device.mlx4.format.WqeOpcode;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.RingRecord;
import io.verbsim.v1.WcStatus;
import java.util.Objects;

/** The hardware end of a CQ. All that it knows of the consumer comes from the doorbell record and the arm doorbell. */
public final class Mlx4AdapterCq implements AdapterCq {
    private final AddressSpace rings;
    private CqLayout layout;
    private final CqEntry entry = new CqEntry();
    private final Backlog backlog = new Backlog();
    private int producer;

    /** The consumer index as last read. It only moves forward, so it is read again only when the ring seems full. */
    private int consumer;

    /** How many slots have yet to be made invalid for the first time. */
    private int untouched;

    private int armSequence = ArmWord.FIRST_SEQUENCE;
    private boolean armedForAny;

    private boolean eventless;

    /** The producer index at the latest event, and after the latest solicited entry. */
    private int announced;

    private int solicited;

    public Mlx4AdapterCq(AddressSpace rings, CqLayout layout) {
        this.rings = rings;
        this.layout = layout;
        this.consumer = rings.readInt(layout.record());
        this.producer = consumer;
        this.announced = consumer;
        this.solicited = consumer;
        this.untouched = layout.ring().slots() - 1;
        CqEntry.invalidate(rings, layout, producer);
    }

    /**
     * Arming fires at once for the unpolled entries that have come since the latest event. A request for any completion
     * outranks a later one for solicited completions, which replaces it in the record.
     */
    @Override
    public boolean onDoorbell(long doorbell) {

        int request = (int) (doorbell >>> Integer.SIZE);
        int unpolled = (producer - ArmWord.consumer(doorbell)) & CqLayout.INDEX_MASK;
        int fresh = (int) Math.min(unpolled, Integer.toUnsignedLong(producer - announced));
        boolean behind = backlog.onArm(producer, unpolled);
        armedForAny |= ArmWord.asks(request, armSequence, false);
        return fire(
                armedForAny
                        ? fresh > 0 || behind
                        : ArmWord.asks(request, armSequence, true)
                                && Integer.compareUnsigned(producer - solicited, fresh) < 0);
    }

    @Override
    public int unannounced() {
        return armedForAny ? unpolled() : 0;
    }

    /** The driver copies the entries before the one that ends the old ring, each to the next index. */
    @Override
    public void resize(Layout.OfCq next) {
        if (unpolled() > next.capacity()) {
            throw Refused.invalid(
                    DeviceCause.CQ_RESIZE_TOO_SMALL,
                    "the CQ holds %d entries, which do not fit into %d",
                    unpolled(),
                    next.capacity());
        }
        entry.beginResize();
        entry.store(rings, layout, producer++);
        announced++;
        solicited++;
        consumer = rings.readInt(layout.record()) + 1;
        layout = (CqLayout) next;
        untouched = layout.ring().slots() - 1;
        CqEntry.invalidate(rings, layout, producer);
    }

    @Override
    public boolean full() {
        if (seemsFull()) {
            consumer = rings.readInt(layout.record());
        }
        return seemsFull();
    }

    @Override
    public boolean write(Cqe cqe) {
        encode(cqe);
        // Zeroed slots look valid. A consumer stops at the first invalid one, so it is enough to stay one ahead of
        // it, and a large ring costs no memory before it is used.
        if (untouched > 0) {
            untouched--;
            CqEntry.invalidate(rings, layout, producer + 1);
        }
        entry.store(rings, layout, producer++);
        solicited = cqe.isSolicited() ? producer : solicited;
        return !eventless && fires(cqe);
    }

    @Override
    public void raiseNoEvents() {
        eventless = true;
    }

    @Override
    public QueueView.OfCq view() {
        return this::dump;
    }

    private RingRecord dump(int qpNumber, boolean datagram, int limit) {
        int polled = producer - unpolled();
        return new RingDump("CQ", layout.ring(), producer, limit)
                .consumer(polled)
                .walk(index -> {
                    entry.load(rings, layout, index);
                    return entry.qpNumber() == qpNumber
                            ? CqeDump.of(rings, layout, index, entry, datagram).outstanding(index - polled >= 0)
                            : null;
                })
                .build();
    }

    @Override
    public int unpolled() {
        return (producer - rings.readInt(layout.record())) & CqLayout.INDEX_MASK;
    }

    private boolean seemsFull() {
        return ((producer - consumer) & CqLayout.INDEX_MASK) >= layout.capacity();
    }

    /** Runs after the entry is stored: a consumer that arms and then polls gets either the entry or the event. */
    private boolean fires(Cqe cqe) {
        int request = rings.readInt(layout.armRecord());

        return fire(armedForAny
                || ArmWord.asks(request, armSequence, false)
                || (cqe.isSolicited() && ArmWord.asks(request, armSequence, true)));
    }

    private boolean fire(boolean fires) {
        if (fires) {
            armSequence++;
            announced = producer;
            armedForAny = false;
        }
        return fires;
    }

    private void encode(Cqe cqe) {
        entry.begin(cqe.qpNumber, cqe.send, cqe.wqeIndex);
        boolean datagram = false;
        if (cqe.status != WcStatus.WC_STATUS_SUCCESS) {
            entry.error(cqe.status);
        } else if (cqe.send) {
            entry.opcode(Objects.requireNonNull(WqeOpcode.of(cqe.opcode)).code());
            entry.byteCount(cqe.byteLength);
        } else {
            datagram = cqe.datagram;
            encodeReceive(cqe);
        }
        if (layout.stamps(datagram)) {
            entry.timestamp(cqe.timestampNs);
        }
    }

    private void encodeReceive(Cqe cqe) {
        ReceiveOpcode opcode = ReceiveOpcode.of(cqe.opcode);
        entry.opcode(opcode.code());
        entry.byteCount(cqe.byteLength);
        if (cqe.datagram) {
            entry.immediate(cqe.pkeyIndex);
            entry.source(cqe, layout.link());
        }
        if (opcode != ReceiveOpcode.SEND) {
            entry.immediate(cqe.immediateOrKey);
        }
    }
}
