package io.verbsim.agent.device.hns.format;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.memory.AddressSpace;

/** The owner bit of send WQEs and CQEs. It is 1 on the first lap, so a zeroed ring is empty. */
public final class Owner {
    static final Field BIT = Field.bit(0, 7);

    private Owner() {}

    public static boolean isValid(AddressSpace rings, Ring ring, int index) {
        int firstWord = Integer.reverseBytes(rings.readInt(ring.addressOf(index)));
        return ((firstWord >>> BIT.shift() & 1) != 0) != ring.onOddLap(index);
    }

    /** Makes the bytes the valid entry at an index. The owner bit is in the first byte, and a word is stored in ascending order, so the word goes last and changes only that byte. */
    static void publish(AddressSpace rings, Ring ring, int index, ByteBuf entry) {
        long address = ring.addressOf(index);
        BIT.set(entry, !ring.onOddLap(index));
        rings.write(address + 1, entry, 1, ring.stride() - 1);
        rings.writeInt(address, entry.getInt(0));
    }
}
