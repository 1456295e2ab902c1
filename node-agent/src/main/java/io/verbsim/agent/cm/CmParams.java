package io.verbsim.agent.cm;

import com.google.protobuf.ByteString;

/** What an end asks of a connection, as rdma_conn_param. The caller has checked the ranges and the data's length. */
public record CmParams(
        ByteString privateData,
        int responderResources,
        int initiatorDepth,
        int retryCount,
        int rnrRetryCount,
        int ackTimeout,
        int trafficClass,
        boolean flowControl) {
    public static final int MAX_IWARP_PRIVATE_DATA = 256;

    static final CmParams NONE = only(ByteString.EMPTY);

    public CmParams(
            ByteString privateData,
            int responderResources,
            int initiatorDepth,
            int retryCount,
            int rnrRetryCount,
            int ackTimeout) {
        this(privateData, responderResources, initiatorDepth, retryCount, rnrRetryCount, ackTimeout, 0, false);
    }

    static CmParams only(ByteString privateData) {
        return new CmParams(privateData, 0, 0, 0, 0, 0);
    }
}
