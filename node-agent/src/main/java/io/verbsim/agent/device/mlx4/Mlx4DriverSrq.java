package io.verbsim.agent.device.mlx4;

import io.verbsim.agent.device.DriverSrq;
import io.verbsim.agent.device.ReceiveSlots;
import io.verbsim.agent.device.Ring;
import io.verbsim.agent.device.WorkRequests;
import io.verbsim.agent.memory.Heap;
import io.verbsim.v1.RecvWr;
import java.util.List;

/**
 * The software end of an SRQ. Receives of different QPs complete in any order, so the slots form a linked list: a post
 * takes the head, and a freed slot goes after the tail. The adapter follows the same links.
 */
final class Mlx4DriverSrq implements DriverSrq, ReceiveSlots {
    private final Heap rings;
    private final SrqLayout layout;
    private final Ring ring;
    private final ScatterList list;
    private final long[] wrIds;
    private int head;
    private int tail;
    private int posted;

    Mlx4DriverSrq(Heap rings, SrqLayout layout, ScatterList list) {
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
    public int maxWr() {
        return layout.capacity();
    }

    @Override
    public int maxSge() {
        return layout.maxSge();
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
    public void destroy() {
        rings.free(ring.address());
    }

    int head() {
        return head;
    }

    int tail() {
        return tail;
    }

    private void postOne(RecvWr request) {
        WorkRequests.requireRoomInSrqWqe(request, maxSge());
        if (head == tail) {
            throw WorkRequests.srqFull(maxWr());
        }
        wrIds[head] = request.getWrId();
        list.write(rings, layout.listAddress(head), maxSge(), request);
        head = SrqNextSegment.next(rings, ring, head);
        posted++;
    }
}
