package io.verbsim.agent.device.mlx4;

import io.verbsim.agent.device.Bystander;
import io.verbsim.agent.device.RingDump;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.table.NumberMap;
import io.verbsim.v1.RingRecord;

/** What can be seen of a CQ that a program polls. */
final class ProgramCq implements Bystander.Cq {
    private final AddressSpace rings;
    private final CqLayout layout;
    private final NumberMap<ProgramQp> qps = new NumberMap<>();
    private int producer;

    ProgramCq(AddressSpace rings, CqLayout layout) {
        this.rings = rings;
        this.layout = layout;
    }

    @Override
    public int capacity() {
        return layout.capacity();
    }

    @Override
    public RingRecord dump(int qpNumber, int limit) {
        int consumer = producer - ((producer - rings.readInt(layout.record())) & CqLayout.INDEX_MASK);
        boolean datagram = qps.get(qpNumber).isDatagram();
        CqEntry entry = new CqEntry();
        return new RingDump("CQ", layout.ring(), producer, limit)
                .consumer(consumer)
                .walk(index -> {
                    entry.load(rings, layout, index);
                    return entry.qpNumber() == qpNumber
                            ? CqeDump.of(rings, layout, index, entry, datagram).outstanding(index - consumer >= 0)
                            : null;
                })
                .build();
    }

    void attach(int qpNumber, ProgramQp qp) {
        qps.put(qpNumber, qp);
    }

    void detach(int qpNumber) {
        qps.remove(qpNumber);
    }

    void onWritten(Cqe entry) {
        producer++;
        qps.get(entry.qpNumber).onCompleted(entry);
    }
}
