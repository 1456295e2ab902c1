package io.verbsim.agent.device.hns;

import io.verbsim.agent.device.adapter.AdapterSrq;
import io.verbsim.agent.device.adapter.RecvWqe;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.MemoryFault;

/** The hardware end of an SRQ: the doorbell says how many receives there are, and the index ring says where. */
final class HnsAdapterSrq implements AdapterSrq {
    private final AddressSpace rings;
    private final SrqLayout layout;
    private final ScatterList list;
    private final DriverCounter head;
    private int taken;

    /** The index ring goes on from {@code start}. */
    HnsAdapterSrq(AddressSpace rings, SrqLayout layout, int start, ScatterList list) {
        this.rings = rings;
        this.layout = layout;
        this.list = list;
        this.head = new DriverCounter(rings, Doorbell.SHARED_RECEIVE, layout.number(), Doorbell.NO_RECORD);
        this.taken = start;
        head.startAt(start);
    }

    void onDoorbell(long word) {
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
