package io.verbsim.runtime.incident;

import io.verbsim.v1.CallTrace;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.StackFrame;

/** A finding of the checker, as people read it. */
public final class CheckReport {
    private CheckReport() {}

    public static boolean isError(IncidentRecord finding) {
        return finding.getKind() == IncidentKind.INCIDENT_KIND_CHECK_ERROR;
    }

    /** One sentence, and then a line for each frame of its stacks. */
    public static String text(IncidentRecord finding) {
        StringBuilder text = new StringBuilder(isError(finding) ? "Error " : "Note ")
                .append(finding.getCode())
                .append(" on ")
                .append(finding.getNode())
                .append(finding.getPid() == 0 ? "" : " in " + Caller.of(finding))
                .append(finding.getCount() > 1 ? ", " + finding.getCount() + " times" : "")
                .append(": ")
                .append(finding.getSentence())
                .append('.');
        for (CallTrace trace : finding.getTracesList()) {
            String lead = "\n  " + trace.getLabel() + " at ";
            for (StackFrame frame : trace.getFramesList()) {
                text.append(lead).append(text(frame));
                lead = "\n    from ";
            }
        }
        return text.toString();
    }

    private static String text(StackFrame frame) {
        String place = frame.getFile() + (frame.getLine() == 0 ? "" : ":" + frame.getLine());
        return frame.getFunction().isEmpty() ? place : frame.getFunction() + " (" + place + ")";
    }
}
