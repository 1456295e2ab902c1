package io.verbsim.agent.device.hns.format;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.memory.AddressSpace;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class OwnerTest {
    private static final Ring RING = new Ring(0, 1, 32);

    private final ByteBuf slot = Unpooled.buffer().writeZero(RING.stride());
    private final List<ByteBuf> seenAsValid = new ArrayList<>();

    /** A program may poll between any two bytes of a store. */
    private final AddressSpace polled = new AddressSpace() {
        @Override
        public void read(long address, ByteBuf into, int index, int length) {
            slot.getBytes((int) address, into, index, length);
        }

        @Override
        public void write(long address, ByteBuf from, int index, int length) {
            for (int at = 0; at < length; at++) {
                slot.setByte((int) address + at, from.getByte(index + at));
                if (Owner.isValid(this, RING, 0)) {
                    seenAsValid.add(slot.copy());
                }
            }
        }

        @Override
        public int readInt(long address) {
            return slot.getInt((int) address);
        }

        @Override
        public void writeInt(long address, int value) {
            write(address, Unpooled.copyInt(value), 0, Integer.BYTES);
        }
    };

    @Test
    void entryIsWholeAsSoonAsItIsValid() {
        ByteBuf entry = Unpooled.buffer();
        for (int value = 1; value <= RING.stride(); value++) {
            entry.writeByte(value);
        }

        Owner.publish(polled, RING, 0, entry);

        assertThat(seenAsValid).containsOnly(entry);
    }
}
