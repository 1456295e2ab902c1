package io.verbsim.wire;

/** Arithmetic on 24-bit packet sequence numbers. */
public final class Psn {
    public static final int MASK = 0xff_ffff;

    private Psn() {}

    /** The PSN on the wire for a count that never wraps. */
    public static int wrap(long count) {
        return (int) count & MASK;
    }

    /** The count nearest to {@code near} that has this PSN. Exactly half the circle away counts as behind. */
    public static long unwrap(int psn, long near) {
        return near + ((psn - (int) near) << 8 >> 8);
    }
}
