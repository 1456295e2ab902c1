package io.verbsim.wire.mad;

/** The fields of the reply that accepts a request. They mean what those of a {@link Req} do. */
public final class Rep {
    public static final Field QPN = Field.at(12, 0, 24);
    public static final Field STARTING_PSN = Field.at(20, 0, 24);
    public static final Field RESPONDER_RESOURCES = Field.at(24, 0, 8);
    public static final Field INITIATOR_DEPTH = Field.at(25, 0, 8);
    public static final Field TARGET_ACK_DELAY = Field.at(26, 0, 5);
    public static final Field FLOW_CONTROL = Field.at(26, 7, 1);
    public static final Field RNR_RETRY_COUNT = Field.at(27, 0, 3);
    public static final Field SRQ = Field.at(27, 3, 1);
    public static final Field CA_GUID = Field.at(28, 0, 64);
    public static final Span PRIVATE_DATA = Span.at(36, 196);

    private Rep() {}
}
