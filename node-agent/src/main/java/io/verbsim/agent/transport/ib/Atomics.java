package io.verbsim.agent.transport.ib;

import io.verbsim.wire.Opcode;

/** The arithmetic of the four atomic operations. */
public final class Atomics {
    private Atomics() {}

    /**
     * Returns the value that replaces the original.
     *
     * @param compare for a masked fetch-add, the top bit of each field; a carry out of such a bit is dropped
     */
    public static long apply(
            Opcode opcode, long original, long swapOrAdd, long compare, long swapMask, long compareMask) {
        return switch (opcode) {
            case RC_COMPARE_SWAP -> original == compare ? swapOrAdd : original;
            case RC_FETCH_ADD -> original + swapOrAdd;
            case RC_MASKED_COMPARE_SWAP ->
                ((original ^ compare) & compareMask) == 0 ? (original & ~swapMask) | (swapOrAdd & swapMask) : original;
            case RC_MASKED_FETCH_ADD ->
                ((original & ~compare) + (swapOrAdd & ~compare)) ^ ((original ^ swapOrAdd) & compare);
            default -> throw new IllegalArgumentException(opcode + " is not an atomic");
        };
    }
}
