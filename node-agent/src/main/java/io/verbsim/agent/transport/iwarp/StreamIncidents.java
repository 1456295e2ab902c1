package io.verbsim.agent.transport.iwarp;

import io.verbsim.agent.transport.TransportCause;
import io.verbsim.agent.transport.iwarp.tcp.Endpoints;
import io.verbsim.runtime.incident.IncidentSink;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What one QP records about its connection. The first failure is the reason for all that follows from it. */
final class StreamIncidents {
    private final IncidentSink journal;
    private final Endpoints endpoints;
    private final int qpNumber;
    private @Nullable Reason failure;
    private @Nullable IncidentRecord failureRecord;

    StreamIncidents(IncidentSink journal, Endpoints endpoints, int qpNumber) {
        this.journal = journal;
        this.endpoints = endpoints;
        this.qpNumber = qpNumber;
    }

    @Nullable
    Reason failure() {
        return failure;
    }

    @Nullable
    IncidentRecord failureRecord() {
        return failureRecord;
    }

    /** Records the failure unless there is an earlier one, and returns the record of the first. */
    IncidentRecord fail(IncidentKind kind, Reason reason, String operation) {
        if (failureRecord == null) {
            failure = reason;
            failureRecord = journal.record(describe(kind, reason).setOperation(operation));
        }
        return failureRecord;
    }

    /** The application has done this to its QP. */
    void failByCall(String what) {
        fail(
                IncidentKind.INCIDENT_KIND_CONNECTION,
                Reason.of(IwarpCause.CONNECTION_ABORTED, "QP %d %s while it was connected", qpNumber, what),
                "");
    }

    /** Leaves the reason for a TERMINATE where an explanation of the peer's failure will find it. */
    void onTerminateSent() {
        journal.record(describe(IncidentKind.INCIDENT_KIND_NAK, Objects.requireNonNull(failure))
                .setOperation(Objects.requireNonNull(failureRecord).getOperation()));
    }

    /** The closer is who ended the connection if nothing failed. */
    IncidentRecord onFlushed(String closer) {
        String why = failure != null ? failure.message() : closer + " closed the connection";
        return journal.record(describe(
                IncidentKind.INCIDENT_KIND_COMPLETION,
                Reason.of(TransportCause.FLUSHED, "QP %d was flushed, since %s", qpNumber, why)));
    }

    IncidentRecord.Builder describe(IncidentKind kind, Reason reason) {
        return endpoints.describe(reason.toIncident(kind)).setQpNum(qpNumber);
    }
}
