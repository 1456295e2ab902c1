package io.verbsim.sdk;

import io.verbsim.v1.ExplainResponse;
import java.util.List;

/** What both ends of a connection know about a failure. */
public final class Explanation {
    private final ExplainResponse response;

    Explanation(ExplainResponse response) {
        this.response = response;
    }

    /** The cause in plain words. Its wording is not stable. */
    public String text() {
        return response.getText();
    }

    /** The incidents that the text rests on. */
    public List<Incident> incidents() {
        return Incident.all(response.getIncidentsList());
    }

    /** The same as {@link #text}. */
    @Override
    public String toString() {
        return text();
    }
}
