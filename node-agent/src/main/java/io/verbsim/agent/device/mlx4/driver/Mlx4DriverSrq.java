package io.verbsim.agent.device.mlx4.driver;

import com.google.common.collect.Lists;
import io.verbsim.agent.device.driver.DriverSrq;
import io.verbsim.agent.device.driver.WorkRequests;
import io.verbsim.agent.device.dump.EntryDump;
import io.verbsim.agent.device.dump.RingDump;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.device.mlx4.format.DataSegment;
import io.verbsim.agent.device.mlx4.format.ReceiveRecord;
import io.verbsim.agent.device.mlx4.format.ScatterList;
import io.verbsim.agent.device.mlx4.format.SrqLayout;
import io.verbsim.agent.device.mlx4.format.SrqNextSegment;
import io.verbsim.agent.device.mlx4.format.WqeDump;
import io.verbsim.agent.memory.Heap;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.RingRecord;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * The software end of an SRQ. Receives of different QPs complete in any order, so the slots form a linked list: a post
 * takes the head, and a freed slot goes after the tail. The adapter follows the same links.
 */
public final class Mlx4DriverSrq implements DriverSrq {
    private final Heap rings;
    private final SrqLayout layout;
    private final Ring ring;
    private final ScatterList list;
    private final long[] wrIds;
    private int head;
    private int tail;
    private int posted;

    public Mlx4DriverSrq(Heap rings, SrqLayout layout, ScatterList list) {
        this.rings = rings;
        this.layout = layout;
        this.ring = layout.ring();
        this.list = list;
        this.wrIds = new long[ring.slots()];
        this.tail = ring.slots() - 1;
        int segments = (ring.stride() - SrqNextSegment.LENGTH) / DataSegment.LENGTH;
        for (int slot = 0; slot < ring.slots(); slot++) {
            SrqNextSegment.link(rings, ring, slot, ring.slotOf(slot + 1));
            list.writeEmpty(rings, layout.listAddress(slot), segments);
        }
    }

    @Override
    public SrqLayout layout() {
        return layout;
    }

    @Override
    public void postRecv(List<RecvWr> requests) {
        try {
            WorkRequests.postEach(requests, this::postOne);
        } finally {
            ReceiveRecord.write(rings, layout.record(), posted);
        }
    }

    @Override
    public long peek(int wqeIndex) {
        return wrIds[ring.slotOf(wqeIndex)];
    }

    @Override
    public void consume(int wqeIndex) {
        int slot = ring.slotOf(wqeIndex);
        SrqNextSegment.link(rings, ring, tail, slot);
        tail = slot;
    }

    @Override
    public int outstanding() {
        return ring.slots() - freeList().size();
    }

    /** The links are all that the list keeps of its order: posted slots lead to the head, and freed ones to the tail. */
    @Override
    public RingRecord dump(int limit) {
        List<Integer> free = freeList();
        Set<Integer> busy =
                new LinkedHashSet<>(IntStream.range(0, ring.slots()).boxed().toList());
        free.forEach(busy::remove);
        Map<Integer, Integer> before = new HashMap<>();
        busy.forEach(slot -> before.put(SrqNextSegment.next(rings, ring, slot), slot));
        Set<Integer> newestFirst = new LinkedHashSet<>();
        for (Integer slot = before.remove(head); slot != null; slot = before.remove(slot)) {
            newestFirst.add(slot);
        }
        newestFirst.addAll(busy);
        newestFirst.addAll(Lists.reverse(free));
        RingDump dump = new RingDump("SRQ", ring, posted, limit);
        newestFirst.stream()
                .filter(slot -> busy.contains(slot) || Integer.compareUnsigned(slot, posted) < 0)
                .limit(limit)
                .forEach(slot -> dump.addOlder(dumpSlot(slot).outstanding(busy.contains(slot))));
        long reused = Integer.toUnsignedLong(posted) - ring.slots();
        if (dump.wantsMore() && reused > 0) {
            dump.note("Earlier entries that have been overwritten: %d.", reused);
        }
        return dump.build();
    }

    @Override
    public void destroy() {
        rings.free(ring.address());
    }

    public int head() {
        return head;
    }

    public int tail() {
        return tail;
    }

    private List<Integer> freeList() {
        List<Integer> free = new ArrayList<>(List.of(head));
        for (int slot = head; slot != tail && free.size() < ring.slots(); ) {
            slot = SrqNextSegment.next(rings, ring, slot);
            free.add(slot);
        }
        return free;
    }

    private EntryDump dumpSlot(int slot) {
        EntryDump wqe = new EntryDump(rings, ring, slot).index(OptionalInt.empty());
        wqe.segment("next", 0, SrqNextSegment.LENGTH).number("next_slot", SrqNextSegment.next(rings, ring, slot));
        return WqeDump.receive(wqe, SrqNextSegment.LENGTH, layout.maxSge()).wrId(wrIds[slot]);
    }

    private void postOne(RecvWr request) {
        WorkRequests.requireRoomInSrqWqe(request, layout.maxSge());
        if (head == tail) {
            throw WorkRequests.srqFull(layout.maxWr());
        }
        wrIds[head] = request.getWrId();
        list.write(rings, layout.listAddress(head), layout.maxSge(), request);
        head = SrqNextSegment.next(rings, ring, head);
        posted++;
    }
}
