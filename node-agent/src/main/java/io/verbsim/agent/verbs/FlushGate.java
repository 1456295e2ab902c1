package io.verbsim.agent.verbs;

import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.WcStatus;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * The way from a QP's transport to its CQs. A device that does not flush by itself writes the completion that failed,
 * and those of the flush only once software has moved the QP to ERR.
 */
final class FlushGate {
    private record Withheld(Cqe entry, @Nullable IncidentRecord reason) {}

    private final boolean alwaysOpen;
    private final boolean usesSrq;
    private final Cq.Inlet cqs;
    /** Bounded by the work queues, since the request of each still takes a slot there. */
    private final Deque<Withheld> withheld = new ArrayDeque<>(0);

    private boolean open;

    FlushGate(boolean alwaysOpen, boolean usesSrq, Cq.Inlet cqs) {
        this.alwaysOpen = alwaysOpen;
        this.usesSrq = usesSrq;
        this.cqs = cqs;
        this.open = alwaysOpen;
    }

    /** A receive taken from an SRQ never waits, because only its CQE gives the slot back. */
    void pass(Cqe entry, @Nullable IncidentRecord reason) {
        if (open || entry.status != WcStatus.WC_STATUS_WR_FLUSH_ERR || (usesSrq && !entry.send)) {
            cqs.accept(entry, reason);
        } else {
            withheld.add(new Withheld(entry.copy(), reason));
        }
    }

    void open() {
        open = true;
        for (Withheld next; (next = withheld.poll()) != null; ) {
            cqs.accept(next.entry(), next.reason());
        }
    }

    void reset() {
        open = alwaysOpen;
        withheld.clear();
    }
}
