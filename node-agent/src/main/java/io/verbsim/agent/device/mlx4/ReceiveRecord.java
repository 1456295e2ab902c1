package io.verbsim.agent.device.mlx4;

import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.MemoryFault;

/** The doorbell record of a receive queue or an SRQ: how many receives have been posted, modulo 65536. */
final class ReceiveRecord {
    private ReceiveRecord() {}

    static void write(AddressSpace rings, long address, int posted) {
        rings.writeInt(address, posted & QpLayout.COUNTER_MASK);
    }

    /** How many are posted and not yet taken. A record that is unreadable, or claims more than fit, stands for none. */
    static int available(AddressSpace rings, long address, int taken, int capacity) {
        try {
            int claimed = (rings.readInt(address) - taken) & QpLayout.COUNTER_MASK;
            return claimed <= capacity ? claimed : 0;
        } catch (MemoryFault fault) {
            return 0;
        }
    }
}
