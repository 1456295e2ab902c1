package io.verbsim.agent.device.mlx4;

import io.verbsim.agent.device.Bystander;
import io.verbsim.agent.device.RingDump;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.v1.RingRecord;

/** What can be seen of an SRQ that a program posts to. */
final class ProgramSrq implements Bystander.Srq {
    private final AddressSpace rings;
    private final SrqLayout layout;
    private int completed;

    ProgramSrq(AddressSpace rings, SrqLayout layout) {
        this.rings = rings;
        this.layout = layout;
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
    public int outstanding() {
        return ReceiveRecord.available(rings, layout.record(), completed, layout.capacity());
    }

    @Override
    public RingRecord dump(int limit) {
        return new RingDump("SRQ", layout.ring(), completed + outstanding(), limit)
                .note("Only the program knows which slots are in use, so none are shown.")
                .build();
    }

    void onCompleted() {
        completed++;
    }
}
