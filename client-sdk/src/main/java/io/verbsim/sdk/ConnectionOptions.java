package io.verbsim.sdk;

import com.google.protobuf.ByteString;
import io.verbsim.sdk.internal.TimeBase;
import io.verbsim.v1.CmConnectRequest;
import io.verbsim.v1.CmParam;
import java.time.Duration;

/** What one end asks of a connection, as {@code rdma_conn_param}. It is immutable: each method returns a copy. */
public final class ConnectionOptions {
    private static final ConnectionOptions DEFAULTS = new ConnectionOptions(CmConnectRequest.getDefaultInstance());

    final CmConnectRequest wire;

    private ConnectionOptions(CmConnectRequest wire) {
        this.wire = wire;
    }

    /** No private data, and the defaults that each method here names. */
    public static ConnectionOptions defaults() {
        return DEFAULTS;
    }

    /** Bytes for the other end: at most 56 on a connect and 196 on an accept, or 256 on iWARP. */
    public ConnectionOptions privateData(byte[] data) {
        return with(param().setPrivateData(ByteString.copyFrom(data)));
    }

    /** How many reads and atomics this end serves at once: by default the device's limit, or what the request asks. */
    public ConnectionOptions responderResources(int depth) {
        return with(param().setResponderResources(Values.count("number of responder resources", depth)));
    }

    /** How many reads and atomics this end has outstanding at once, with the same defaults. */
    public ConnectionOptions initiatorDepth(int depth) {
        return with(param().setInitiatorDepth(Values.count("initiator depth", depth)));
    }

    /** The retry count of both QPs, 7 by default. An accept ignores it. */
    public ConnectionOptions retryCount(int retries) {
        return with(param().setRetryCount(Values.count("retry count", retries)));
    }

    /** The RNR retry count of the other end's QP: by default 7, which retries for ever. */
    public ConnectionOptions rnrRetry(int retries) {
        return with(param().setRnrRetryCount(Values.count("RNR retry count", retries)));
    }

    /** This end's {@link QpAttributes#timeout(int)}: by default 14 on a connect, and the request's on an accept. */
    public ConnectionOptions ackTimeout(int code) {
        return with(param().setAckTimeout(Values.count("ACK timeout", code)));
    }

    /** How long a connect keeps asking: 30 s by default, an hour at most. An accept ignores it. */
    public ConnectionOptions connectTimeout(Duration timeout) {
        return new ConnectionOptions(wire.toBuilder()
                .setTimeout(Values.duration(Math.max(1, TimeBase.timeoutNs(timeout))))
                .build());
    }

    private CmParam.Builder param() {
        return wire.getParam().toBuilder();
    }

    private ConnectionOptions with(CmParam.Builder param) {
        return new ConnectionOptions(wire.toBuilder().setParam(param).build());
    }

    @Override
    public String toString() {
        return Values.text(wire);
    }
}
