package io.verbsim.sdk;

import io.verbsim.v1.ListIncidentsResponse;
import java.util.List;

/** A stretch of the cluster's journal. */
public final class IncidentPage {
    static final int MAX_SIZE = 1000;

    private final ListIncidentsResponse response;

    IncidentPage(ListIncidentsResponse response) {
        this.response = response;
    }

    /** At most 1000, in the order in which the fabric learnt of them. Empty at the end of the journal. */
    public List<Incident> incidents() {
        return Incident.all(response.getIncidentsList());
    }

    /** Where to go on reading. */
    public long nextCursor() {
        return response.getNextCursor();
    }

    /** How many incidents after the cursor the bounded journal had already given up. */
    public long missed() {
        return response.getMissed();
    }
}
