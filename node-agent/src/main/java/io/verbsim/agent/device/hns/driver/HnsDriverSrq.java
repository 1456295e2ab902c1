package io.verbsim.agent.device.hns.driver;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.device.driver.DriverContext;
import io.verbsim.agent.device.driver.DriverSrq;
import io.verbsim.agent.device.driver.WorkRequests;
import io.verbsim.agent.device.dump.EntryDump;
import io.verbsim.agent.device.dump.RingDump;
import io.verbsim.agent.device.format.Doorbells;
import io.verbsim.agent.device.hns.format.Doorbell;
import io.verbsim.agent.device.hns.format.ListDump;
import io.verbsim.agent.device.hns.format.ScatterList;
import io.verbsim.agent.device.hns.format.SrqLayout;
import io.verbsim.agent.memory.Heap;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.RingRecord;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.Consumer;

/**
 * The software end of an SRQ. Receives of different QPs complete in any order, so a post takes the lowest free slot, and
 * tells the adapter which through the index ring.
 */
public final class HnsDriverSrq implements DriverSrq {
    private final Heap rings;
    private final SrqLayout layout;
    private final ScatterList list;
    private final Doorbells doorbells;
    private final long[] wrIds;
    private final BitSet busy = new BitSet();
    private final Consumer<RecvWr> postOne = this::postOne;
    private int head;
    private int tail;

    /** The index ring goes on from {@code start}. */
    public HnsDriverSrq(DriverContext context, SrqLayout layout, int start, ScatterList list) {
        this.rings = context.rings();
        this.layout = layout;
        this.list = list;
        this.doorbells = context;
        this.wrIds = new long[layout.wqes().slots()];
        this.head = start;
        this.tail = start;
    }

    @Override
    public SrqLayout layout() {
        return layout;
    }

    @Override
    public void postRecv(List<RecvWr> requests) {
        int before = head;
        try {
            WorkRequests.postEach(requests, postOne);
        } finally {
            if (head != before) {
                doorbells.ring(Doorbell.OFFSET, Doorbell.SHARED_RECEIVE.of(layout.number(), head));
            }
        }
    }

    @Override
    public long peek(int wqeIndex) {
        return wrIds[layout.wqes().slotOf(wqeIndex)];
    }

    @Override
    public void consume(int wqeIndex) {
        busy.clear(layout.wqes().slotOf(wqeIndex));
        tail++;
    }

    @Override
    public int outstanding() {
        return head - tail;
    }

    /** Goes by the index ring. A post takes the lowest free slot, so a consumed WQE is soon overwritten. */
    @Override
    public RingRecord dump(int limit) {
        Map<Integer, Integer> latestInSlot = new HashMap<>();
        return new RingDump("SRQ", layout.wqes(), head, limit)
                .walk(count -> {
                    int slot = layout.readIndex(rings, count);
                    EntryDump wqe = new EntryDump(rings, layout.wqes(), slot).index(OptionalInt.of(count));
                    ByteBuf index = EntryDump.read(rings, layout.index().addressOf(count), Integer.BYTES);
                    wqe.elsewhere("index", index, 0, Integer.BYTES).number("slot", slot);
                    Integer later = latestInSlot.putIfAbsent(slot, count);
                    return later == null
                            ? ListDump.of(wqe).wrId(wrIds[slot]).outstanding(isBusy(slot))
                            : wqe.summary("RECV")
                                    .note("Overwritten: the slot now holds index %d.", Integer.toUnsignedLong(later));
                })
                .build();
    }

    @Override
    public void destroy() {
        rings.free(layout.wqes().address());
    }

    public int head() {
        return head;
    }

    public int tail() {
        return tail;
    }

    public boolean isBusy(int slot) {
        return busy.get(slot);
    }

    private void postOne(RecvWr request) {
        int slot = busy.nextClearBit(0);
        // A spoilt index ring can name one slot twice, and then fewer are free than the counts say.
        if (head - tail >= layout.maxWr() || slot == layout.maxWr()) {
            throw WorkRequests.srqFull(layout.maxWr());
        }
        WorkRequests.requireRoomInSrqWqe(request, layout.maxSge());
        list.draft(request);
        list.store(rings, layout.wqes(), slot);
        layout.writeIndex(rings, head++, slot);
        busy.set(slot);
        wrIds[slot] = request.getWrId();
    }
}
