package io.verbsim.fabric.forwarding;

import io.verbsim.runtime.incident.Cause;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import java.util.function.Supplier;

/** Journals what happens to frames short of a drop that a link counts, within a {@link DropBudget} of its own. */
public final class FrameNotes {
    private final Journal journal;
    private final DropBudget budget;

    public FrameNotes(Journal journal, Scheduler scheduler) {
        this.journal = journal;
        budget = new DropBudget(scheduler);
    }

    /** The incident, with its message and what it says of the frame, is asked for only if it will be kept. */
    public void note(
            FabricLink link, Transit frame, Cause cause, int destinationQp, Supplier<IncidentRecord.Builder> incident) {
        if (budget.take(cause, frame.source(), frame.destination, destinationQp)) {
            journal.record(incident.get()
                    .setKind(IncidentKind.INCIDENT_KIND_DROP)
                    .setCause(cause.name())
                    .setLink(link.name()));
        } else {
            journal.count(IncidentKind.INCIDENT_KIND_DROP, cause.name());
        }
    }
}
