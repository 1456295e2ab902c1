package io.verbsim.agent.device.hns.adapter;

import io.verbsim.agent.device.adapter.AdapterSrq;
import io.verbsim.agent.device.adapter.RecvWqe;
import io.verbsim.agent.device.hns.format.Doorbell;
import io.verbsim.agent.device.hns.format.ScatterList;
import io.verbsim.agent.device.hns.format.SrqLayout;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.MemoryFault;

/** The hardware end of an SRQ: the doorbell says how many receives there are, and the index ring says where. */
public final class HnsAdapterSrq implements AdapterSrq {
    private final AddressSpace rings;
    private final SrqLayout layout;
    private final ScatterList list;
    private final DoorbellCounter head;
    private int taken;

    /** The index ring goes on from {@code start}. */
    public HnsAdapterSrq(AddressSpace rings, SrqLayout layout, int start, ScatterList list) {
        this.rings = rings;
        this.layout = layout;
        this.list = list;
        this.head = new DoorbellCounter(rings, Doorbell.SHARED_RECEIVE, Doorbell.NO_RECORD);
        this.taken = start;
        head.startAt(start);
    }

    @Override
    public void onDoorbell(long word) {
        head.onDoorbell(word);
    }

    @Override
    public int available() {
        return head.ahead(taken, layout.index());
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
