package io.verbsim.agent.hosted;

import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.Wc;
import io.verbsim.v1.WcStatus;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;

/**
 * The reasons that travel beside a CQ's ring. A driver may reorder entries, report one as flushed or make flushes of
 * its own, so a reason finds its completion by QP and kind of failure rather than by position.
 */
final class FailureReasons {
    private record Failure(int qpNumber, boolean flush, IncidentRecord reason) {}

    private final Deque<Failure> inRing = new ArrayDeque<>(0);
    private final Map<Integer, IncidentRecord> flushedByDriver = new HashMap<>();

    void add(int qpNumber, WcStatus status, IncidentRecord reason) {
        inRing.add(new Failure(qpNumber, status == WcStatus.WC_STATUS_WR_FLUSH_ERR, reason));
    }

    /** Gives the reason for every flush of the QP that has none of its own. */
    void addForFlush(int qpNumber, IncidentRecord reason) {
        flushedByDriver.put(qpNumber, reason);
    }

    void attach(Wc.Builder failed) {
        boolean flush = failed.getStatus() == WcStatus.WC_STATUS_WR_FLUSH_ERR;
        IncidentRecord nearest = flushedByDriver.get(failed.getQpNum());
        for (Iterator<Failure> each = inRing.iterator(); each.hasNext(); ) {
            Failure failure = each.next();
            if (failure.qpNumber() == failed.getQpNum()) {
                if (failure.flush() == flush) {
                    each.remove();
                    nearest = failure.reason();
                    break;
                }
                nearest = nearest != null ? nearest : failure.reason();
            }
        }
        if (nearest != null) {
            failed.setReason(nearest);
        }
    }

    void forget(int qpNumber) {
        inRing.removeIf(failure -> failure.qpNumber() == qpNumber);
        flushedByDriver.remove(qpNumber);
    }
}
