package io.verbsim.agent.cm;

import com.google.protobuf.ByteString;

/** What an end asks of a connection, as rdma_conn_param. The caller has checked the ranges and the data's length. */
public record CmParams(
        ByteString privateData,
        int responderResources,
        int initiatorDepth,
        int retryCount,
        int rnrRetryCount,
        int ackTimeout) {
    public static final int MAX_IWARP_PRIVATE_DATA = 256;
    static final CmParams NONE = new CmParams(ByteString.EMPTY, 0, 0, 0, 0, 0);
}
