package io.verbsim.agent.device.cxgb3.adapter;

import io.netty.buffer.ByteBufUtil;
import io.verbsim.agent.device.adapter.AdapterQp;
import io.verbsim.agent.device.adapter.RecvWqe;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.agent.device.cxgb3.format.Doorbell;
import io.verbsim.agent.device.cxgb3.format.Generation;
import io.verbsim.agent.device.cxgb3.format.QpLayout;
import io.verbsim.agent.device.cxgb3.format.QpStatus;
import io.verbsim.agent.device.cxgb3.format.WqeBuffer;
import io.verbsim.agent.device.cxgb3.format.WqeHeader;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.v1.QpState;
import org.jspecify.annotations.Nullable;

/**
 * The hardware end of a QP. At each doorbell it sorts the ring's new WQEs into its send and receive tables, so that
 * neither kind waits for the other, and inline data stays in place for as long as it may be sent again.
 */
public final class Cxgb3AdapterQp implements AdapterQp {
    /** The WQEs of one kind that have been fetched. */
    private static final class Table {
        final Ring ring;
        int stored;
        int taken;

        Table(Ring ring) {
            this.ring = ring;
        }
    }

    private final AddressSpace rings;
    private final QpLayout layout;
    private final WqeReader reader;
    private final WqeBuffer wqe;
    private final QpStates states;
    private final Table sends;
    private final Table receives;
    private int first;
    private int next;

    /** A driver has posted more than its queue holds, and fetching waits for room. */
    private boolean stalled;

    private byte @Nullable [] openingRead;

    public Cxgb3AdapterQp(AddressSpace rings, QpLayout layout, WqeReader reader) {
        this.rings = rings;
        this.layout = layout;
        this.reader = reader;
        this.wqe = reader.wqe;
        this.states = new QpStates(new QpStatus(rings, layout), this);
        this.sends = new Table(layout.sendTable());
        this.receives = new Table(layout.receiveTable());
    }

    @Override
    public boolean onDoorbell(long word) {
        int before = sends.stored;
        if (word == layout.doorbell()) {
            fetch();
        } else if (Doorbell.commandOf(word) == Doorbell.FLUSHED) {
            states.announceFlush();
        }
        return sends.stored != before;
    }

    @Override
    public void onModified(QpState now) {
        states.onModified(now);
    }

    @Override
    public QpStates iwarp() {
        return states;
    }

    /** Makes a read that bypassed the ring the next request. */
    void sendFirst(WqeBuffer read) {
        openingRead = ByteBufUtil.getBytes(read.bytes, 0, WqeHeader.SLOT);
    }

    /** How many receives lie at the start of the ring. */
    int leadingReceives() {
        int count = 0;
        while (count < Math.min(next - first, layout.ring().slots())
                && rings.readInt(layout.ring().addressOf(count)) >>> 24 == WqeHeader.RECEIVE) {
            count++;
        }
        return count;
    }

    @Override
    public boolean nextSend(SendWqe into) {
        long address = 0;
        if (openingRead != null) {
            wqe.bytes.setBytes(0, openingRead);
            wqe.header.write(WqeHeader.READ, WqeHeader.WHOLE, 0, wqe.header.flits());
            openingRead = null;
        } else if (hasMore(sends)) {
            address = take(sends);
        } else {
            return false;
        }
        reader.readSend(layout, address, states.isConnected(), into);
        return true;
    }

    @Override
    public boolean nextRecv(RecvWqe into) {
        if (!hasMore(receives)) {
            return false;
        }
        into.index = receives.taken;
        take(receives);
        reader.readReceive(layout, into);
        return true;
    }

    @Override
    public void reset() {
        startAt(0, 0);

        openingRead = null;
    }

    /** Forgets all WQEs, and gives the next slot and the next receive these counts. */
    public void startAt(int slot, int receive) {
        first = next = slot;
        stalled = false;
        sends.stored = sends.taken = 0;
        receives.stored = receives.taken = receive;
    }

    private boolean hasMore(Table table) {
        if (stalled) {
            fetch();
        }
        return table.taken != table.stored;
    }

    /** Loads the oldest WQE of a table, and returns where it lies. */
    private long take(Table table) {
        long address = table.ring.addressOf(table.taken++);
        rings.read(address, wqe.bytes, 0, table.ring.stride());
        return address;
    }

    private void fetch() {
        stalled = false;
        while (load(wqe.header, next)) {
            boolean fragmented = wqe.header.opcode() == WqeHeader.FAST_REGISTER && wqe.header.part() == WqeHeader.START;
            Table table = wqe.header.opcode() == WqeHeader.RECEIVE ? receives : sends;
            stalled = table.stored - table.taken == table.ring.slots();
            if (stalled || (fragmented && !load(wqe.fragment, next + 1))) {
                return;
            }
            int slots = fragmented ? 2 : 1;
            rings.write(table.ring.addressOf(table.stored), wqe.bytes, 0, slots * WqeHeader.SLOT);
            table.stored++;
            next += slots;
        }
    }

    private boolean load(WqeHeader slot, int count) {
        rings.read(layout.ring().addressOf(count), wqe.bytes, slot.offset(), WqeHeader.SLOT);
        return slot.hasGeneration(Generation.at(layout.ring(), count));
    }
}
