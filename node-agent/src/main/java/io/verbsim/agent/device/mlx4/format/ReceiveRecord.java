package io.verbsim.agent.device.mlx4.format;

import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.MemoryFault;

/** The doorbell record of a receive queue or an SRQ: how many receives have been posted, modulo 65536. */
public final class ReceiveRecord {
    private ReceiveRecord() {}

    public static void write(AddressSpace rings, long address, int posted) {
        rings.writeInt(address, posted & QpLayout.COUNTER_MASK);
    }

    /**
     * How many are posted and not yet taken. If the record cannot be read, or counts more receives than the queue can
     * hold, the adapter treats the queue as empty.
     */
    public static int available(AddressSpace rings, long address, int taken, int capacity) {
        try {
            int claimed = (rings.readInt(address) - taken) & QpLayout.COUNTER_MASK;
            return claimed <= capacity ? claimed : 0;
        } catch (MemoryFault fault) {
            return 0;
        }
    }
}
