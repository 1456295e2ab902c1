package io.verbsim.wire.mad;

import io.verbsim.wire.Gid;

/** The fields of a connection request. Local means the sender's. Those of RD and of an alternate path are left out. */
public final class Req {
    public static final int TRANSPORT_RC = 0;

    public static final Field SERVICE_ID = Field.at(8, 0, 64);
    public static final Field CA_GUID = Field.at(16, 0, 64);
    public static final Field QPN = Field.at(32, 0, 24);
    public static final Field RESPONDER_RESOURCES = Field.at(35, 0, 8);
    public static final Field INITIATOR_DEPTH = Field.at(39, 0, 8);
    public static final Field REMOTE_CM_RESPONSE_TIMEOUT = Field.at(43, 0, 5);
    public static final Field TRANSPORT_SERVICE_TYPE = Field.at(43, 5, 2);

    public static final Field FLOW_CONTROL = Field.at(43, 7, 1);
    /** The first PSN that the sender expects to receive. */
    public static final Field STARTING_PSN = Field.at(44, 0, 24);

    public static final Field LOCAL_CM_RESPONSE_TIMEOUT = Field.at(47, 0, 5);
    public static final Field RETRY_COUNT = Field.at(47, 5, 3);
    public static final Field PARTITION_KEY = Field.at(48, 0, 16);
    public static final Field PATH_MTU = Field.at(50, 0, 4);
    public static final Field RNR_RETRY_COUNT = Field.at(50, 5, 3);
    public static final Field MAX_CM_RETRIES = Field.at(51, 0, 4);
    public static final Field SRQ = Field.at(51, 4, 1);
    public static final Field LOCAL_LID = Field.at(52, 0, 16);
    public static final Field REMOTE_LID = Field.at(54, 0, 16);
    public static final Span LOCAL_GID = Span.at(56, Gid.LENGTH);
    public static final Span REMOTE_GID = Span.at(72, Gid.LENGTH);
    public static final Field FLOW_LABEL = Field.at(88, 0, 20);
    public static final Field TRAFFIC_CLASS = Field.at(92, 0, 8);
    public static final Field HOP_LIMIT = Field.at(93, 0, 8);
    public static final Field SUBNET_LOCAL = Field.at(94, 4, 1);
    public static final Field LOCAL_ACK_TIMEOUT = Field.at(95, 0, 5);

    /** Where the private data starts, which {@link IpCm} divides up. */
    static final int PRIVATE_DATA = 140;

    private Req() {}
}
