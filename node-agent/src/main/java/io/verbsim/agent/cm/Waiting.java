package io.verbsim.agent.cm;

import io.verbsim.runtime.incident.Reason;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a handshake that is under way waits for. */
public final class Waiting {
    private Waiting() {}

    /** Empty if it waits for nothing, or has begun to only after the given time. */
    public static Optional<IncidentRecord> of(CmId id, long latestNs) {
        return id.peer()
                .filter(unused -> id.sinceNs <= latestNs)
                .map(peer -> reason(id, peer))
                .map(reason ->
                        id.incident(IncidentKind.INCIDENT_KIND_STALL, reason).build());
    }

    private static @Nullable Reason reason(CmId id, Peer peer) {
        return switch (id.state()) {
            case REQ_SENT -> id.handshake().whyUnanswered();
            case REQ_RECEIVED ->
                Reason.of(
                        CmCause.WAITING_FOR_APPLICATION,
                        "the request from %s awaits %s",
                        peer,
                        id.listener == null ? "rdma_accept or rdma_reject" : "rdma_get_cm_event");
            case REP_RECEIVED ->
                Reason.of(
                        CmCause.WAITING_FOR_APPLICATION,
                        "the reply from %s awaits rdma_get_cm_event, or rdma_establish",
                        peer);
            case REP_SENT ->
                Reason.of(CmCause.CONNECTION_TIMEOUT, "%s has not confirmed the connection that was accepted", peer);
            case DREQ_SENT ->
                Reason.of(
                        CmCause.CONNECTION_TIMEOUT,
                        "%s has not answered the DREQ, which takes rdma_disconnect or rdma_destroy_id there",
                        peer);
            default -> null;
        };
    }
}
