package io.verbsim.cli.ui;

import com.google.common.base.Strings;
import io.verbsim.cli.output.Json;
import io.verbsim.sdk.Incident;
import io.verbsim.v1.IncidentRecord;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a ladder is about: an incident, or with no time and code a QP as it is now. Its components are the parameters of
 * the request for that ladder.
 *
 * @param node empty for the fabric
 */
record Subject(
        String node,
        @Nullable Integer qp,
        @Nullable String time,
        @Nullable String code) {
    /** A finding of the checker may concern several QPs, and names them only in its sentence, the one at fault first. */
    private static final Pattern NAMED_QP = Pattern.compile("\\bQP (\\d{1,8})\\b");

    /** Null if the incident belongs to no connection. */
    static @Nullable Subject of(Incident incident) {
        Matcher named = NAMED_QP.matcher(incident.sentence());
        boolean checked = incident.kind() == Incident.Kind.CHECK_ERROR || incident.kind() == Incident.Kind.CHECK_NOTE;
        Integer qp = checked && named.find() ? Integer.valueOf(named.group(1)) : Json.orNull(incident.qpNumber());
        return qp == null && incident.peerGid().isEmpty() && incident.peerLid().isEmpty()
                ? null
                : new Subject(incident.node().orElse(""), qp, incident.time().toString(), incident.code());
    }

    /** @throws DateTimeParseException if the time is none */
    IncidentRecord toIncident() {
        IncidentRecord.Builder incident =
                IncidentRecord.newBuilder().setNode(node).setCode(Strings.nullToEmpty(code));
        if (time != null) {
            Instant when = Instant.parse(time);
            incident.getTimeBuilder().setSeconds(when.getEpochSecond()).setNanos(when.getNano());
        }
        return (qp == null ? incident : incident.setQpNum(qp)).build();
    }
}
