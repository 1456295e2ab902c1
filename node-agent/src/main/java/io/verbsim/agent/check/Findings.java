package io.verbsim.agent.check;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.verbsim.runtime.incident.Caller;
import io.verbsim.runtime.incident.IncidentSink;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** What the checker has found on a node. A new finding goes into the journal once its stacks have been looked up. */
public final class Findings {
    /** How many different errors are kept, and as many notes. */
    static final int MAX_KEPT = 256;

    private final String node;
    private final List<Suppression> suppressions;
    private final Scheduler scheduler;
    private final IncidentSink incidents;
    private final Map<Finding.Identity, Finding> found = new LinkedHashMap<>();
    private final Set<Finding> resolved = new LinkedHashSet<>();
    private final Multiset<Boolean> keptByError = HashMultiset.create();

    public Findings(String node, List<Suppression> suppressions, Scheduler scheduler, IncidentSink incidents) {
        this.node = node;
        this.suppressions = suppressions;
        this.scheduler = scheduler;
        this.incidents = incidents;
    }

    /** Returns all that has been found, and starts afresh. */
    public List<Finding> take() {
        List<Finding> all = List.copyOf(found.values());
        found.clear();
        resolved.clear();
        keptByError.clear();
        return all;
    }

    /** Those that are in the journal, with the counts that they have now. */
    public List<IncidentRecord> list() {
        return resolved.stream().flatMap(finding -> finding.resolve().stream()).toList();
    }

    void add(Finding.Identity identity, Caller caller, Supplier<String> sentence) {
        Finding known = found.get(identity);
        if (known != null) {
            known.repeat();
        } else if (keptByError.count(identity.error()) < MAX_KEPT) {
            keptByError.add(identity.error());
            IncidentKind kind =
                    identity.error() ? IncidentKind.INCIDENT_KIND_CHECK_ERROR : IncidentKind.INCIDENT_KIND_CHECK_NOTE;
            Finding finding = new Finding(
                    caller.sign(new Reason(identity.cause(), sentence.get()).toIncident(kind))
                            .setNode(node)
                            .setTime(Journal.timestamp(scheduler.nowNs()))
                            .build(),
                    identity.calls(),
                    suppressions);
            found.put(identity, finding);
            scheduler.offload(finding::resolve, shown -> onResolved(identity, finding, shown));
        }
    }

    /** One that is suppressed takes no room, so that it cannot crowd out another. */
    private void onResolved(Finding.Identity identity, Finding finding, Optional<IncidentRecord> shown) {
        if (!finding.equals(found.get(identity))) {
            return;
        }
        if (shown.isPresent()) {
            resolved.add(finding);
            incidents.record(shown.get().toBuilder());
        } else {
            keptByError.remove(identity.error());
        }
    }
}
