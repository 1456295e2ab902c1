package io.verbsim.agent.device.mlx4.format;

import io.verbsim.agent.device.format.Layout;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.device.format.Sizes;
import io.verbsim.agent.memory.Heap;
import io.verbsim.wire.LinkLayer;

/**
 * All that the adapter is told about a CQ.
 *
 * @param record the address of the doorbell record: the consumer index, and then an {@link ArmWord}
 */
public record CqLayout(int number, Ring ring, long record, LinkLayer link, boolean timestamps) implements Layout.OfCq {
    /** The record holds the consumer index modulo 2^24. */
    public static final int INDEX_MASK = 0xff_ffff;

    private static final int RECORD_LENGTH = 2 * Integer.BYTES;

    public static CqLayout allocate(Heap rings, LinkLayer link, Mlx4Config config, int number, int capacity) {
        Mlx4Limits.require("cqe", capacity, Mlx4Limits.ATTRIBUTES.getMaxCqe());
        int slots = Sizes.powerOfTwo(Math.max(1, capacity) + 1);
        long address = rings.allocate((long) slots * config.cqeSize() + RECORD_LENGTH);
        Ring ring = new Ring(address, slots, config.cqeSize());
        return new CqLayout(number, ring, ring.end(), link, config.timestamps());
    }

    @Override
    public int capacity() {
        return ring.slots() - 1;
    }

    /** A 64-byte CQE has its fields in the second half. */
    long entryAddress(int index) {
        return ring.addressOf(index) + ring.stride() - CqEntry.LENGTH;
    }

    public long armRecord() {
        return record + Integer.BYTES;
    }

    /** Whether a CQE has the time in it. A datagram's has its source there instead. */
    public boolean stamps(boolean datagramReceived) {
        return timestamps && !datagramReceived;
    }
}
