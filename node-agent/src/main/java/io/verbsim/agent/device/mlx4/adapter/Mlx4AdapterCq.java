package io.verbsim.agent.device.mlx4.adapter;

import io.verbsim.agent.device.adapter.AdapterCq;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.dump.QueueView;
import io.verbsim.agent.device.dump.RingDump;
import io.verbsim.agent.device.mlx4.format.ArmWord;
import io.verbsim.agent.device.mlx4.format.CqEntry;
import io.verbsim.agent.device.mlx4.format.CqLayout;
import io.verbsim.agent.device.mlx4.format.CqeDump;
import io.verbsim.agent.device.mlx4.format.Syndrome;
import io.verbsim.agent.device.mlx4.format.WqeOpcode;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.MemoryFault;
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
    private boolean unreachable;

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

    /** A ring whose memory has gone counts as full, so that the next completion overruns it. */
    @Override
    public boolean full() {
        if (seemsFull()) {
            try {
                consumer = rings.readInt(layout.record());
            } catch (MemoryFault fault) {
                unreachable = true;
            }
        }
        return unreachable || seemsFull();
    }

    @Override
    public boolean write(Cqe cqe) {
        encode(cqe);
        try {
            // Zeroed slots look valid. A consumer stops at the first invalid one, so it is enough to stay one ahead of
            // it, and a large ring costs no memory before it is used.
            if (untouched > 0) {
                untouched--;
                CqEntry.invalidate(rings, layout, producer + 1);
            }
            entry.store(rings, layout, producer++);
            return fires(cqe);
        } catch (MemoryFault fault) {
            unreachable = true;
            return false;
        }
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
            entry.error(Syndrome.of(cqe.status));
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
        int opcode = switch (cqe.opcode) {
            case WR_OPCODE_RDMA_WRITE_WITH_IMM -> CqEntry.RECV_WRITE_IMM;
            case WR_OPCODE_SEND_WITH_IMM -> CqEntry.RECV_SEND_IMM;
            case WR_OPCODE_SEND_WITH_INV -> CqEntry.RECV_SEND_INVALIDATE;
            default -> CqEntry.RECV_SEND;
        };
        entry.opcode(opcode);
        entry.byteCount(cqe.byteLength);
        if (cqe.datagram) {
            entry.immediate(cqe.pkeyIndex);
            entry.source(cqe, layout.link());
        }
        if (opcode != CqEntry.RECV_SEND) {
            entry.immediate(cqe.immediateOrKey);
        }
    }
}
