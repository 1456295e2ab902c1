package io.verbsim.agent.device.hns;

import io.verbsim.agent.device.Ring;
import io.verbsim.agent.memory.AddressSpace;

/** One of a driver's counters, as the adapter knows it: from a record in memory, or else from the last doorbell. */
final class DriverCounter {
    private final AddressSpace rings;
    private final Doorbell command;
    private final int queue;
    private final long record;
    private int rung;

    DriverCounter(AddressSpace rings, Doorbell command, int queue, long record) {
        this.rings = rings;
        this.command = command;
        this.queue = queue;
        this.record = record;
    }

    void startAt(int counter) {
        rung = counter;
    }

    /** Returns whether the doorbell was for this counter. */
    boolean onDoorbell(long word) {
        boolean own = command.is(word, queue);
        rung = own ? command.counter(word) : rung;
        return own;
    }

    /** Throws {@link MemoryFault} if the record has gone. */
    int read() {
        return record == Doorbell.NO_RECORD ? rung : command.readRecord(rings, record);
    }

    /** How many WQEs a head has that were not taken. One that claims more than the ring holds stands for none. */
    int ahead(int taken, Ring ring) {
        int claimed = command.wrap(read() - taken);
        return claimed <= ring.slots() ? claimed : 0;
    }
}
