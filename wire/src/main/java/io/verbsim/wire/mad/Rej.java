package io.verbsim.wire.mad;

/** The fields of a reject, and the reasons that it gives. */
public final class Rej {
    public static final int NO_RESOURCES = 3;
    public static final int TIMEOUT = 4;
    public static final int UNSUPPORTED = 5;
    public static final int INVALID_COMM_ID = 6;
    public static final int INVALID_SERVICE_ID = 8;
    public static final int INVALID_TRANSPORT_TYPE = 9;
    public static final int STALE_CONNECTION = 10;
    public static final int INVALID_GID = 12;
    public static final int INVALID_MTU = 26;
    public static final int INSUFFICIENT_RESPONDER_RESOURCES = 27;
    public static final int CONSUMER = 28;
    public static final int VENDOR_OPTION_NOT_SUPPORTED = 35;

    /** How many bytes of additional information there are. */
    public static final Field INFO_LENGTH = Field.at(9, 0, 7);

    public static final Field REASON = Field.at(10, 0, 16);

    /** The additional information of {@link #TIMEOUT}, since the sender may not know the receiver's id. */
    public static final Field CA_GUID = Field.at(12, 0, 64);

    public static final Span PRIVATE_DATA = Span.at(84, 148);

    private Rej() {}
}
