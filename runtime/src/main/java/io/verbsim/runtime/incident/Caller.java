package io.verbsim.runtime.incident;

import io.verbsim.v1.IncidentRecord;

/** The stock program that something belongs to. */
public record Caller(String program, int pid) {
    /** An SDK client, or the agent itself. */
    public static final Caller NONE = new Caller("", 0);

    public static Caller of(IncidentRecord incident) {
        return new Caller(incident.getProgram(), incident.getPid());
    }

    public IncidentRecord.Builder sign(IncidentRecord.Builder incident) {
        return incident.setProgram(program).setPid(pid);
    }

    /** Such as {@code rping (pid 12)}, and empty for {@link #NONE}. */
    @Override
    public String toString() {
        return pid == 0 ? "" : program + " (pid " + pid + ")";
    }
}
