package io.verbsim.agent.device.hns;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.device.DriverSrq;
import io.verbsim.agent.device.EntryDump;
import io.verbsim.agent.device.RingDump;
import io.verbsim.agent.device.WorkRequests;
import io.verbsim.agent.memory.Heap;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.RingRecord;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.function.LongConsumer;

/**
 * The software end of an SRQ. Receives of different QPs complete in any order, so a post takes the lowest free slot, and
 * tells the adapter which through the index ring.
 */
final class HnsDriverSrq implements DriverSrq {
    private final Heap rings;
    private final SrqLayout layout;
    private final ScatterList list;
    private final LongConsumer doorbell;
    private final long[] wrIds;
    private final BitSet busy = new BitSet();
    private final Consumer<RecvWr> postOne = this::postOne;
    private int head;
    private int tail;

    /** The index ring goes on from {@code start}. */
    HnsDriverSrq(Heap rings, SrqLayout layout, int start, ScatterList list, LongConsumer doorbell) {
        this.rings = rings;
        this.layout = layout;
        this.list = list;
        this.doorbell = doorbell;
        this.wrIds = new long[layout.wqes().slots()];
        this.head = start;
        this.tail = start;
    }

    @Override
    public int maxWr() {
        return layout.wqes().slots();
    }

    @Override
    public int maxSge() {
        return ScatterList.maxSge(layout.wqes());
    }

    @Override
    public void postRecv(List<RecvWr> requests) {
        int before = head;
        try {
            WorkRequests.postEach(requests, postOne);
        } finally {
            if (head != before) {
                doorbell.accept(Doorbell.SHARED_RECEIVE.of(layout.number(), head));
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
                            ? ReceiveDump.list(wqe).wrId(wrIds[slot]).outstanding(isBusy(slot))
                            : wqe.summary("RECV")
                                    .note("Overwritten: the slot now holds index %d.", Integer.toUnsignedLong(later));
                })
                .build();
    }

    @Override
    public void destroy() {
        rings.free(layout.wqes().address());
    }

    int head() {
        return head;
    }

    int tail() {
        return tail;
    }

    boolean isBusy(int slot) {
        return busy.get(slot);
    }

    private void postOne(RecvWr request) {
        int slot = busy.nextClearBit(0);
        // A spoilt index ring can name one slot twice, and then fewer are free than the counts say.
        if (head - tail >= maxWr() || slot == maxWr()) {
            throw WorkRequests.srqFull(maxWr());
        }
        WorkRequests.requireRoomInSrqWqe(request, maxSge());
        list.draft(request);
        list.store(rings, layout.wqes(), slot);
        layout.writeIndex(rings, head++, slot);
        busy.set(slot);
        wrIds[slot] = request.getWrId();
    }
}
