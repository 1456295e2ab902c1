package io.verbsim.wire.mad;

/** The fields of a disconnect request. */
public final class Dreq {
    /** The receiver's QP. */
    public static final Field REMOTE_QPN = Field.at(8, 0, 24);

    private Dreq() {}
}
