package io.verbsim.agent.transport;

import io.verbsim.runtime.incident.Reason;
import io.verbsim.v1.EventType;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.QpState;
import org.jspecify.annotations.Nullable;

/** What carries out the work of one QP, and keeps its state. */
public interface QpTransport {
    QpState state();

    /** Whether, in SQD, work that had started is still outstanding. */
    default boolean draining() {
        return false;
    }

    /** There may be new WQEs. */
    void onPosted();

    /** Ends the QP for a reason that belongs to no work request. */
    void fail(EventType event, Reason reason);

    /** Why a request is not getting through just now, if one is not. */
    IncidentRecord.@Nullable Builder stall();

    void destroy();
}
