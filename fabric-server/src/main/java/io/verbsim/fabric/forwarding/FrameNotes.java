package io.verbsim.fabric.forwarding;

import io.verbsim.runtime.incident.Cause;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import java.util.function.Supplier;

/** Journals what happens to frames, as far as a {@link DropBudget} of its own allows, and counts the rest. */
public final class FrameNotes {
    private final Journal journal;
    private final DropBudget budget;
    private final Dissector headers = new Dissector();

    public FrameNotes(Journal journal, Scheduler scheduler) {
        this.journal = journal;
        budget = new DropBudget(scheduler);
    }

    /** The message is asked for only if the incident will be kept. */
    public void note(FabricLink link, Transit frame, Cause cause, Supplier<String> message) {
        if (budget.take(
                cause, frame.source(), frame.destination, headers.read(frame).destinationQp())) {
            IncidentRecord.Builder incident =
                    new Reason(cause, message.get()).toIncident(IncidentKind.INCIDENT_KIND_DROP);
            journal.record(headers.describe(incident)
                    .setLink(link.name())
                    .setSender(frame.source().name()));
        } else {
            journal.count(IncidentKind.INCIDENT_KIND_DROP, cause.name());
        }
    }
}
