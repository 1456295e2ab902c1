package io.verbsim.cli;

import io.verbsim.sdk.Incident;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** An incident as {@code --json} prints it. */
record IncidentRow(
        String time,
        @Nullable String node,
        String kind,
        String code,
        String message,
        @Nullable String operation,
        @Nullable Integer qpn,
        @Nullable Integer psn,
        @Nullable String peerGid,
        @Nullable Integer peerQpn,
        @Nullable String link) {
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
                orNull(incident.peerQpNumber()),
                incident.link().orElse(null));
    }

    private static @Nullable Integer orNull(OptionalInt number) {
        return number.isPresent() ? number.getAsInt() : null;
    }
}
