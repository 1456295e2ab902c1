package io.verbsim.agent.transport;

import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.v1.EventType;
import io.verbsim.v1.IncidentRecord;
import org.jspecify.annotations.Nullable;

/** Where a QP's completions and events go. No call may come back into the transport before it returns. */
public interface QpOwner {
    /** The adapter has taken a request from the send queue. */
    default void onFetched(SendWqe wqe) {}

    /** Whether the next request may start now, in which case it does. If not, the owner calls {@link QpTransport#onPosted} when it may. */
    default boolean mayStart() {
        return true;
    }

    /** Whether the request that has just started is to lose its first packet. It is asked only if a retry can make up for that. */
    default boolean losesPacket() {
        return false;
    }

    /** The entry is reused afterwards. A failure has a reason. */
    void complete(Cqe entry, @Nullable IncidentRecord reason);

    void raise(EventType event, @Nullable IncidentRecord reason);

    /** The driver has flushed the QP by itself, without entries in the rings. */
    void flushed(IncidentRecord reason);
}
