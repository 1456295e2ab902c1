package io.verbsim.agent.cm;

import com.google.protobuf.ByteString;
import io.verbsim.agent.verbs.Checks;
import io.verbsim.v1.CmParam;
import io.verbsim.v1.DeviceAttr;
import io.verbsim.v1.TransportType;
import io.verbsim.wire.mad.IpCm;
import io.verbsim.wire.mad.Rej;
import io.verbsim.wire.mad.Rep;
import io.verbsim.wire.mad.Span;

/** Checks what an application asks of a connection, and fills in what it leaves out. */
final class CmParams {
    private static final int MAX_RETRIES = 7;
    private static final int MAX_TIMEOUT_CODE = 31;
    private static final int DEFAULT_ACK_TIMEOUT = 14;

    private CmParams() {}

    static CmParam ofConnect(CmParam given, DeviceAttr device) {
        boolean iwarp = device.getTransportsList().contains(TransportType.TRANSPORT_TYPE_IWARP);
        checkLength(given.getPrivateData(), IpCm.PRIVATE_DATA, iwarp);
        check(given, device);
        Checks.atMost("retry_count", given.getRetryCount(), MAX_RETRIES);
        // No more than a device of the same kind can serve, so that its application may accept what is asked.
        return CmParam.newBuilder()
                .setResponderResources(device.getMaxQpRdAtom())
                .setInitiatorDepth(Math.min(device.getMaxQpInitRdAtom(), device.getMaxQpRdAtom()))
                .setRetryCount(MAX_RETRIES)
                .setRnrRetryCount(MAX_RETRIES)
                .setAckTimeout(DEFAULT_ACK_TIMEOUT)
                .mergeFrom(given)
                .build();
    }

    /** The depths come out no greater than those of the request. */
    static CmParam ofAccept(CmParam given, CmParam request, DeviceAttr device, boolean iwarp) {
        checkLength(given.getPrivateData(), Rep.PRIVATE_DATA, iwarp);
        check(given, device);
        CmParam.Builder all = CmParam.newBuilder()
                .setResponderResources(device.getMaxQpRdAtom())
                .setInitiatorDepth(device.getMaxQpInitRdAtom())
                .setRnrRetryCount(MAX_RETRIES)
                .setAckTimeout(request.getAckTimeout())
                .mergeFrom(given);
        return all.setResponderResources(Math.min(all.getResponderResources(), request.getResponderResources()))
                .setInitiatorDepth(Math.min(all.getInitiatorDepth(), request.getInitiatorDepth()))
                .setRetryCount(request.getRetryCount())
                .build();
    }

    static ByteString ofReject(ByteString privateData, boolean iwarp) {
        checkLength(privateData, Rej.PRIVATE_DATA, iwarp);
        return privateData;
    }

    private static void check(CmParam given, DeviceAttr device) {
        Checks.atMost("responder_resources", given.getResponderResources(), device.getMaxQpRdAtom());
        Checks.atMost("initiator_depth", given.getInitiatorDepth(), device.getMaxQpInitRdAtom());
        Checks.atMost("rnr_retry_count", given.getRnrRetryCount(), MAX_RETRIES);
        Checks.atMost("ack_timeout", given.getAckTimeout(), MAX_TIMEOUT_CODE);
    }

    private static void checkLength(ByteString privateData, Span inMad, boolean iwarp) {
        Checks.atMost(
                "the length of private_data", privateData.size(), iwarp ? IwarpCm.MAX_PRIVATE_DATA : inMad.length());
    }
}
