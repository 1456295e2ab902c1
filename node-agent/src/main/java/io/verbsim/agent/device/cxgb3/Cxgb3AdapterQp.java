package io.verbsim.agent.device.cxgb3;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.verbsim.agent.device.Ring;
import io.verbsim.agent.device.adapter.AdapterQp;
import io.verbsim.agent.device.adapter.IwarpQp;
import io.verbsim.agent.device.adapter.RecvWqe;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.agent.memory.AddressSpace;
import org.jspecify.annotations.Nullable;

/**
 * The hardware end of a QP. At each doorbell it sorts the ring's new WQEs into its send and receive tables, so that
 * neither kind waits for the other, and inline data stays in place for as long as it may be sent again.
 */
final class Cxgb3AdapterQp implements AdapterQp, Registers.OfQp {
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
    private final Runnable onSends;
    private final Table sends;
    private final Table receives;
    private int next;

    /** A driver has posted more than its queue holds, and fetching waits for room. */
    private boolean stalled;

    private IwarpQp.@Nullable Stream stream;
    private boolean onIwarp;
    private byte @Nullable [] openingRead;

    Cxgb3AdapterQp(AddressSpace rings, QpLayout layout, WqeReader reader, Runnable onSends) {
        this.rings = rings;
        this.layout = layout;
        this.reader = reader;
        this.wqe = reader.wqe;
        this.onSends = onSends;
        this.sends = new Table(layout.sendTable());
        this.receives = new Table(layout.receiveTable());
    }

    @Override
    public void ringDoorbell(int word) {
        int before = sends.stored;
        if (word == layout.doorbell()) {
            fetch();
        }
        if (sends.stored != before) {
            onSends.run();
        }
    }

    @Override
    public void offload(IwarpQp.Stream stream) {
        this.stream = stream;
    }

    @Override
    public void send(ByteBuf message, int length) {
        wqe.clear();
        wqe.bytes.setBytes(0, message, 0, Math.min(length, WqeHeader.SLOT));
        int opcode = wqe.header.opcode();
        if (stream == null) {
            return;
        }
        if (opcode == WqeHeader.INIT) {
            onIwarp = true;
        } else if (opcode == WqeHeader.SEND && wqe.request.rdmaOp() == RdmaOp.TERMINATE) {
            stream.terminate(wqe.terminate.layer(), wqe.terminate.type(), wqe.terminate.code());
        } else if (opcode == WqeHeader.READ) {
            wqe.header.write(opcode, WqeHeader.WHOLE, 0, wqe.header.flits());
            openingRead = ByteBufUtil.getBytes(wqe.bytes, 0, WqeHeader.SLOT);
            onSends.run();
        }
    }

    @Override
    public boolean nextSend(SendWqe into) {
        long address = 0;
        if (openingRead != null) {
            wqe.bytes.setBytes(0, openingRead);
            openingRead = null;
        } else if (hasMore(sends)) {
            address = take(sends);
        } else {
            return false;
        }
        reader.readSend(layout, address, onIwarp, into);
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
        stream = null;
        onIwarp = false;
        openingRead = null;
    }

    /** Forgets all WQEs, and gives the next slot and the next receive these counts. */
    void startAt(int slot, int receive) {
        next = slot;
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
