package io.verbsim.agent.device.hns.adapter;

import io.verbsim.agent.device.adapter.AdapterSrq;
import io.verbsim.agent.device.adapter.RecvWqe;
import io.verbsim.agent.device.dump.EntryDump;
import io.verbsim.agent.device.dump.QueueView;
import io.verbsim.agent.device.dump.RingDump;
import io.verbsim.agent.device.hns.format.Doorbell;
import io.verbsim.agent.device.hns.format.ListDump;
import io.verbsim.agent.device.hns.format.ScatterList;
import io.verbsim.agent.device.hns.format.SrqLayout;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.v1.RingRecord;

/** The hardware end of an SRQ: the doorbell says how many receives there are, and the index ring says where. */
public final class HnsAdapterSrq implements AdapterSrq, QueueView.OfSrq {
    private final AddressSpace rings;
    private final SrqLayout layout;
    private final ScatterList list;
    private final DoorbellCounter head;
    private int taken;
    private int completed;

    /** The index ring goes on from {@code start}. */
    public HnsAdapterSrq(AddressSpace rings, SrqLayout layout, int start, ScatterList list) {
        this.rings = rings;
        this.layout = layout;
        this.list = list;
        this.head = new DoorbellCounter(rings, Doorbell.SHARED_RECEIVE, layout.record());
        this.taken = start;
        this.completed = start;
        head.startAt(start);
    }

    @Override
    public void onDoorbell(long word) {
        head.onDoorbell(word);
    }

    @Override
    public int available() {
        return aheadOf(taken);
    }

    @Override
    public void onCompleted() {
        completed++;
    }

    @Override
    public QueueView.OfSrq view() {
        return this;
    }

    @Override
    public int outstanding() {
        return aheadOf(completed);
    }

    @Override
    public RingRecord dump(int limit) {
        return new RingDump("SRQ", layout.wqes(), completed + outstanding(), limit)
                .consumer(completed)
                .walk(count -> count - completed < 0
                        ? null
                        : ListDump.of(new EntryDump(rings, layout.wqes(), layout.readIndex(rings, count)))
                                .outstanding(true))
                .build();
    }

    private int aheadOf(int count) {
        try {
            return head.ahead(count, layout.index());
        } catch (MemoryFault recordIsGone) {
            return 0;
        }
    }

    @Override
    public boolean nextRecv(RecvWqe wqe) {
        if (available() == 0) {
            return false;
        }
        try {
            wqe.index = layout.readIndex(rings, taken);
            list.read(rings, layout.wqes(), wqe.index, wqe.data);
        } catch (MemoryFault ringIsGone) {
            return false;
        }
        taken++;
        return true;
    }
}
