package io.verbsim.testkit.pairs;

import io.verbsim.sdk.MemoryRegion;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.SplittableRandom;

/** A region in which each request of a round gets a slot, and what the region must hold once the round is over. */
final class Slots {
    /** The bytes between two slots, which no request may touch. */
    static final int GAP = 64;

    final MemoryRegion region;
    final byte[] expected;

    /** What the slots of this round hold at its start. */
    private final ByteBuffer initial;

    Slots(MemoryRegion region) {
        this.region = region;
        expected = new byte[(int) region.buffer().length()];
        initial = ByteBuffer.allocate(expected.length + Long.BYTES);
    }

    void beginRound() {
        initial.clear();
    }

    /** Returns the offset of a new slot, which is full of random bytes. */
    int take(int length, SplittableRandom random) {
        int start = initial.position();
        while (initial.position() < start + length + GAP) {
            initial.putLong(random.nextLong());
        }
        initial.position(start + length + GAP).get(start, expected, start, length + GAP);
        return start;
    }

    void fill() {
        region.buffer().write(0, Arrays.copyOf(initial.array(), initial.position()));
    }

    /** The first wrong byte in this round's slots or else in all of the region, or -1. */
    int firstWrongByte(boolean whole) {
        int length = whole ? expected.length : initial.position();
        return Arrays.mismatch(region.buffer().read(0, length), 0, length, expected, 0, length);
    }
}
