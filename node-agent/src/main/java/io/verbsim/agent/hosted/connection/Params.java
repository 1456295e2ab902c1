package io.verbsim.agent.hosted.connection;

import com.google.protobuf.ByteString;
import io.verbsim.agent.cm.CmParams;
import io.verbsim.agent.verbs.Checks;
import io.verbsim.v1.CmParam;
import io.verbsim.v1.DeviceAttr;
import io.verbsim.v1.TransportType;
import io.verbsim.wire.mad.IpCm;
import io.verbsim.wire.mad.Rep;
import io.verbsim.wire.mad.Span;

/** Translates {@link CmParam}. It checks what an application asks, and fills in what it leaves out. */
final class Params {
    private static final int MAX_RETRIES = 7;
    private static final int MAX_TIMEOUT_CODE = 31;
    private static final int DEFAULT_ACK_TIMEOUT = 14;

    private Params() {}

    static CmParams ofConnect(CmParam given, DeviceAttr device) {
        boolean iwarp = device.getTransportsList().contains(TransportType.TRANSPORT_TYPE_IWARP);
        checkLength(given.getPrivateData(), IpCm.PRIVATE_DATA, iwarp);
        check(given, device);
        Checks.atMost("retry_count", given.getRetryCount(), MAX_RETRIES);
        // No more than a device of the same kind can serve, so that its application may accept what is asked.
        int depth = Math.min(device.getMaxQpInitRdAtom(), device.getMaxQpRdAtom());
        return new CmParams(
                given.getPrivateData(),
                given.hasResponderResources() ? given.getResponderResources() : device.getMaxQpRdAtom(),
                given.hasInitiatorDepth() ? given.getInitiatorDepth() : depth,
                given.hasRetryCount() ? given.getRetryCount() : MAX_RETRIES,
                given.hasRnrRetryCount() ? given.getRnrRetryCount() : MAX_RETRIES,
                given.hasAckTimeout() ? given.getAckTimeout() : DEFAULT_ACK_TIMEOUT);
    }

    /** The depths come out no greater than those of the request. */
    static CmParams ofAccept(CmParam given, CmParams request, DeviceAttr device, boolean iwarp) {
        checkLength(given.getPrivateData(), Rep.PRIVATE_DATA, iwarp);
        check(given, device);
        int served = given.hasResponderResources() ? given.getResponderResources() : device.getMaxQpRdAtom();
        int depth = given.hasInitiatorDepth() ? given.getInitiatorDepth() : device.getMaxQpInitRdAtom();
        return new CmParams(
                given.getPrivateData(),
                Math.min(served, request.responderResources()),
                Math.min(depth, request.initiatorDepth()),
                request.retryCount(),
                given.hasRnrRetryCount() ? given.getRnrRetryCount() : MAX_RETRIES,
                given.hasAckTimeout() ? given.getAckTimeout() : request.ackTimeout());
    }

    /** Sets only the fields that the peer's message carries: MPA has no counts, and a REP only the RNR retries. */
    static CmParam.Builder toMessage(CmParams sent, boolean iwarp, boolean request) {
        CmParam.Builder param = CmParam.newBuilder()
                .setPrivateData(sent.privateData())
                .setResponderResources(sent.responderResources())
                .setInitiatorDepth(sent.initiatorDepth());
        if (!iwarp && request) {
            param.setRetryCount(sent.retryCount()).setAckTimeout(sent.ackTimeout());
        }
        return iwarp ? param : param.setRnrRetryCount(sent.rnrRetryCount());
    }

    private static void check(CmParam given, DeviceAttr device) {
        Checks.atMost("responder_resources", given.getResponderResources(), device.getMaxQpRdAtom());
        Checks.atMost("initiator_depth", given.getInitiatorDepth(), device.getMaxQpInitRdAtom());
        Checks.atMost("rnr_retry_count", given.getRnrRetryCount(), MAX_RETRIES);
        Checks.atMost("ack_timeout", given.getAckTimeout(), MAX_TIMEOUT_CODE);
    }

    static void checkLength(ByteString privateData, Span inMad, boolean iwarp) {
        Checks.atMost(
                "the length of private_data",
                privateData.size(),
                iwarp ? CmParams.MAX_IWARP_PRIVATE_DATA : inMad.length());
    }
}
