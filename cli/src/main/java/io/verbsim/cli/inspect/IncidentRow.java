package io.verbsim.cli.inspect;

import static io.verbsim.cli.output.Json.orNull;

import io.verbsim.sdk.Incident;
import org.jspecify.annotations.Nullable;

/** An incident as {@code --json} prints it. */
record IncidentRow(
        String time,
        @Nullable String node,
        String kind,
        String code,
        String sentence,
        @Nullable String operation,
        @Nullable Integer qpNum,
        @Nullable Integer psn,
        @Nullable String peerGid,
        @Nullable Integer peerLid,
        @Nullable Integer peerQpNum,
        @Nullable Integer tcpPort,
        @Nullable Integer peerTcpPort,
        @Nullable String link,
        @Nullable String program,
        @Nullable Integer pid) {
    static IncidentRow of(Incident incident) {
        return new IncidentRow(
                incident.time().toString(),
                incident.node().orElse(null),
                incident.kind().name(),
                incident.code(),
                incident.sentence(),
                incident.operation().orElse(null),
                orNull(incident.qpNumber()),
                orNull(incident.psn()),
                incident.peerGid().orElse(null),
                orNull(incident.peerLid()),
                orNull(incident.peerQpNumber()),
                orNull(incident.tcpPort()),
                orNull(incident.peerTcpPort()),
                incident.link().orElse(null),
                incident.program().orElse(null),
                orNull(incident.pid()));
    }
}
