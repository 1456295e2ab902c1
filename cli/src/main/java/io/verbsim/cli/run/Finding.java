package io.verbsim.cli.run;

import io.verbsim.runtime.incident.CheckReport;
import io.verbsim.v1.IncidentRecord;

/** One thing that went wrong. Its components are the keys of {@code --json}. */
record Finding(String code, String sentence) {
    /** The verdicts of the run itself. The other codes are those of incidents. */
    enum Verdict {
        PROGRAM_FAILED,
        SERVER_NOT_LISTENING,
        TIME_LIMIT,
        INTERRUPTED,
        NO_FRAMES
    }

    Finding(Verdict verdict, String sentence) {
        this(verdict.name(), sentence + ".");
    }

    static Finding of(IncidentRecord checked) {
        return new Finding(checked.getCode(), CheckReport.text(checked));
    }
}
