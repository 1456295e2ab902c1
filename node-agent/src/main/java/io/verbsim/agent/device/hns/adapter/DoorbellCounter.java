package io.verbsim.agent.device.hns.adapter;

import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.device.hns.format.Doorbell;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.MemoryFault;

/** One of a driver's counters, as the adapter knows it: from a record in memory, or else from the last doorbell. */
final class DoorbellCounter {
    private final AddressSpace rings;
    private final Doorbell command;
    private final long record;
    private int rung;

    DoorbellCounter(AddressSpace rings, Doorbell command, long record) {
        this.rings = rings;
        this.command = command;

        this.record = record;
    }

    void startAt(int counter) {
        rung = counter;
    }

    /** Returns whether the doorbell was for this counter. */
    boolean onDoorbell(long word) {
        boolean own = command.isCommandOf(word);
        rung = own ? command.counter(word) : rung;
        return own;
    }

    /** Throws {@link MemoryFault} if the record has gone. */
    int read() {
        return record == Doorbell.NO_RECORD ? rung : command.readRecord(rings, record);
    }

    /** How many WQEs are posted and not yet taken. If the count is more than the ring holds, the ring is empty. */
    int ahead(int taken, Ring ring) {
        int claimed = command.wrap(read() - taken);
        return claimed <= ring.slots() ? claimed : 0;
    }
}
