package io.verbsim.wire.mad;

/** The fields of the answer to a {@link SidrReq}, and its statuses. */
public final class SidrRep {
    public static final int SUCCESS = 0;
    public static final int UNSUPPORTED = 1;
    public static final int REJECTED = 2;

    public static final Field STATUS = Field.at(4, 0, 8);
    public static final Field QPN = Field.at(8, 0, 24);
    public static final Field SERVICE_ID = Field.at(12, 0, 64);
    public static final Field QKEY = Field.at(20, 0, 32);
    public static final Span PRIVATE_DATA = Span.at(96, 136);

    private SidrRep() {}
}
