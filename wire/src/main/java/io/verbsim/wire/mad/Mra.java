package io.verbsim.wire.mad;

/** The fields of a message receipt acknowledgement, which says that the answer will take longer. */
public final class Mra {
    public static final Field SERVICE_TIMEOUT = Field.at(9, 0, 5);

    private Mra() {}
}
