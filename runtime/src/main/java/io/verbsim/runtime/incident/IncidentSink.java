package io.verbsim.runtime.incident;

import io.verbsim.v1.IncidentRecord;

/** Where a node or the fabric reports what went wrong. */
public interface IncidentSink {
    /** Adds the place and the time, counts the incident, keeps it, and returns it. */
    IncidentRecord record(IncidentRecord.Builder incident);
}
