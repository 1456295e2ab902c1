package io.verbsim.agent.cm;

import io.verbsim.runtime.incident.Reason;
import io.verbsim.wire.mad.CmMessage;
import io.verbsim.wire.mad.Mad;
import io.verbsim.wire.mad.Rej;
import java.util.Objects;

/** Writes the REJ for a message, and says what one means. */
final class IbRejects {
    private IbRejects() {}

    static Mad of(Mad rejected, int reason) {
        return CmMessage.REJ
                .answering(rejected)
                .set(
                        CmMessage.ANSWERED,
                        Objects.requireNonNull(CmMessage.of(rejected)).code())
                .set(Rej.REASON, reason);
    }

    static Reason explain(int code, Peer peer) {
        return switch (code) {
            case Rej.INVALID_SERVICE_ID -> Reason.of(CmCause.NO_LISTENER, "nothing listens at %s", peer);
            case Rej.CONSUMER ->
                Reason.of(CmCause.REJECTED_BY_APPLICATION, "the application at %s rejected the connection", peer);
            case Rej.TIMEOUT -> Reason.of(CmCause.PEER_GAVE_UP, "%s stopped waiting for the connection", peer);
            case Rej.STALE_CONNECTION ->
                Reason.of(
                        CmCause.STALE_CONNECTION,
                        "%s still had a connection to an earlier QP with this one's number, and has now ended it, so another try can succeed",
                        peer);
            default ->
                Reason.of(
                        CmCause.REJECTED_BY_CM,
                        "%s rejected the connection with reason %d: %s",
                        peer,
                        code,
                        meaning(code));
        };
    }

    static String meaning(int code) {
        return switch (code) {
            case Rej.NO_RESOURCES -> "the node has as many listeners and connections as it may have";
            case Rej.UNSUPPORTED -> "the request has no IP CM header for IPv4";
            case Rej.INVALID_COMM_ID -> "it does not know the connection";
            case Rej.INVALID_TRANSPORT_TYPE -> "the request is not for RC";
            case Rej.INVALID_GID -> "the request is for another GID";
            case Rej.INVALID_MTU -> "the request has no valid path MTU";
            case Rej.INSUFFICIENT_RESPONDER_RESOURCES -> "it cannot serve so many reads and atomics";
            default -> "the specification lists its meaning";
        };
    }
}
