package io.verbsim.agent.device.mlx4.adapter;

import io.verbsim.agent.device.adapter.AdapterSrq;
import io.verbsim.agent.device.adapter.RecvWqe;
import io.verbsim.agent.device.dump.QueueView;
import io.verbsim.agent.device.dump.RingDump;
import io.verbsim.agent.device.mlx4.format.ReceiveRecord;
import io.verbsim.agent.device.mlx4.format.ScatterList;
import io.verbsim.agent.device.mlx4.format.SrqLayout;
import io.verbsim.agent.device.mlx4.format.SrqNextSegment;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.v1.RingRecord;

/** The hardware end of an SRQ: the doorbell record says how many receives there are, and the links say where. */
public final class Mlx4AdapterSrq implements AdapterSrq, QueueView.OfSrq {
    private final AddressSpace rings;
    private final SrqLayout layout;
    private final ScatterList list;
    private int taken;
    private int completed;
    private int slot;

    public Mlx4AdapterSrq(AddressSpace rings, SrqLayout layout, ScatterList list) {
        this.rings = rings;
        this.layout = layout;
        this.list = list;
    }

    @Override
    public int available() {
        return ReceiveRecord.available(rings, layout.record(), taken, layout.maxWr());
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
        return ReceiveRecord.available(rings, layout.record(), completed, layout.maxWr());
    }

    @Override
    public RingRecord dump(int limit) {
        return new RingDump("SRQ", layout.ring(), completed + outstanding(), limit)
                .note("Only the program knows which slots are in use, so none are shown.")
                .build();
    }
}
