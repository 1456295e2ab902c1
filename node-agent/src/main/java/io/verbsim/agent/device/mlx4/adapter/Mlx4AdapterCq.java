package io.verbsim.agent.device.mlx4.adapter;

import io.verbsim.agent.device.adapter.AdapterCq;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.dump.QueueView;
import io.verbsim.agent.device.dump.RingDump;
import io.verbsim.agent.device.format.ReceiveOpcode;
import io.verbsim.agent.device.mlx4.format.ArmWord;
import io.verbsim.agent.device.mlx4.format.CqEntry;
import io.verbsim.agent.device.mlx4.format.CqLayout;
import io.verbsim.agent.device.mlx4.format.CqeDump;
import io.verbsim.agent.device.mlx4.format.WqeOpcode;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.v1.RingRecord;
import io.verbsim.v1.WcStatus;
import java.util.Objects;

/** The hardware end of a CQ. All that it knows of the consumer comes from the doorbell record and the arm doorbell. */
public final class Mlx4AdapterCq implements AdapterCq {
    private final AddressSpace rings;
    private final CqLayout layout;
    private final CqEntry entry = new CqEntry();
    private int producer;

    /** The consumer index as last read. It only moves forward, so it is read again only when the ring seems full. */
    private int consumer;

    /** How many slots have yet to be made invalid for the first time. */
    private int untouched;

    private int armSequence = ArmWord.FIRST_SEQUENCE;
    private boolean armedForAny;

    public Mlx4AdapterCq(AddressSpace rings, CqLayout layout) {
        this.rings = rings;
        this.layout = layout;
        this.consumer = rings.readInt(layout.record());
        this.producer = consumer;
        this.untouched = layout.ring().slots() - 1;
        CqEntry.invalidate(rings, layout, producer);
    }

    /** A request for any completion outranks a later one for solicited completions, which replaces it in the record. */
    @Override
    public void onDoorbell(long doorbell) {
        armedForAny |= ArmWord.asks((int) (doorbell >>> Integer.SIZE), armSequence, false);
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
        return fires(cqe);
    }

    @Override
    public QueueView.OfCq view() {
        return this::dump;
    }

    private RingRecord dump(int qpNumber, boolean datagram, int limit) {
        int polled = producer - ((producer - rings.readInt(layout.record())) & CqLayout.INDEX_MASK);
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

    private boolean seemsFull() {
        return ((producer - consumer) & CqLayout.INDEX_MASK) >= layout.capacity();
    }

    /** Runs after the entry is stored: a consumer that arms and then polls gets either the entry or the event. */
    private boolean fires(Cqe cqe) {
        int request = rings.readInt(layout.armRecord());

        boolean fires = armedForAny
                || ArmWord.asks(request, armSequence, false)
                || (cqe.isSolicited() && ArmWord.asks(request, armSequence, true));
        if (fires) {
            armSequence++;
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
