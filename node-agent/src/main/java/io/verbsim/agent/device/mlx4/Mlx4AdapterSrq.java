package io.verbsim.agent.device.mlx4;

import io.verbsim.agent.device.adapter.AdapterSrq;
import io.verbsim.agent.device.adapter.RecvWqe;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.MemoryFault;

/** The hardware end of an SRQ: the doorbell record says how many receives there are, and the links say where. */
final class Mlx4AdapterSrq implements AdapterSrq {
    private final AddressSpace rings;
    private final SrqLayout layout;
    private final ScatterList list;
    private int taken;
    private int slot;

    Mlx4AdapterSrq(AddressSpace rings, SrqLayout layout, ScatterList list) {
        this.rings = rings;
        this.layout = layout;
        this.list = list;
    }

    @Override
    public int available() {
        return ReceiveRecord.available(rings, layout.record(), taken, layout.capacity());
    }

    @Override
    public boolean nextRecv(RecvWqe wqe) {
        if (available() == 0) {
            return false;
        }
        try {
            list.read(rings, layout.listAddress(slot), layout.maxSge(), wqe.data);
            wqe.index = slot;
            slot = SrqNextSegment.next(rings, layout.ring(), slot);
        } catch (MemoryFault fault) {
            return false;
        }
        taken++;
        return true;
    }
}
