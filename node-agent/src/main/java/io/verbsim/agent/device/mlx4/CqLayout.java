package io.verbsim.agent.device.mlx4;

import io.verbsim.agent.device.DriverContext;
import io.verbsim.agent.device.Ring;
import io.verbsim.agent.device.Sizes;
import io.verbsim.wire.LinkLayer;

/**
 * All that the adapter is told about a CQ.
 *
 * @param record the address of the doorbell record: the consumer index, and then an {@link ArmWord}
 */
record CqLayout(int number, Ring ring, long record, LinkLayer link, boolean timestamps) {
    /** The record holds the consumer index modulo 2^24. */
    static final int INDEX_MASK = 0xff_ffff;

    private static final int RECORD_LENGTH = 2 * Integer.BYTES;

    static CqLayout allocate(DriverContext context, Mlx4Config config, int number, int capacity) {
        Mlx4Limits.require("cqe", capacity, Mlx4Limits.ATTRIBUTES.getMaxCqe());
        int slots = Sizes.powerOfTwo(Math.max(1, capacity) + 1);
        long address = context.rings().allocate((long) slots * config.cqeSize() + RECORD_LENGTH);
        Ring ring = new Ring(address, slots, config.cqeSize());
        return new CqLayout(number, ring, ring.end(), context.port().linkLayer(), config.timestamps());
    }

    int capacity() {
        return ring.slots() - 1;
    }

    /** A 64-byte CQE has its fields in the second half. */
    long entryAddress(int index) {
        return ring.addressOf(index) + ring.stride() - CqEntry.LENGTH;
    }

    long armRecord() {
        return record + Integer.BYTES;
    }

    /** Whether a CQE has the time in it. A datagram's has its source there instead. */
    boolean stamps(boolean datagramReceived) {
        return timestamps && !datagramReceived;
    }
}
