package io.verbsim.runtime.incident;

import com.google.errorprone.annotations.FormatMethod;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import java.util.Locale;

/** The check that failed, and one sentence with its values. */
public record Reason(Cause cause, String message) {
    @FormatMethod
    public static Reason of(Cause cause, String format, Object... values) {
        return new Reason(cause, String.format(Locale.ROOT, format, values));
    }

    public IncidentRecord.Builder toIncident(IncidentKind kind) {
        return IncidentRecord.newBuilder().setKind(kind).setCode(cause.name()).setSentence(message);
    }
}
