package io.verbsim.agent.transport;

import io.micrometer.core.instrument.MeterRegistry;
import io.verbsim.agent.memory.KeyTable;
import io.verbsim.runtime.incident.IncidentSink;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.time.Scheduler;
import org.jspecify.annotations.Nullable;

/**
 * What the transports of a node have in common.
 *
 * @param hasSqe whether a failed send leaves the receive queue of a UC or UD QP working
 * @param minAckTimeoutNs a floor under every ACK timeout
 */
public record PortSetup(
        Scheduler scheduler,
        KeyTable keys,
        IncidentSink incidents,
        MeterRegistry meters,
        long maxMessageLength,
        boolean hasSqe,
        long minAckTimeoutNs) {
    /** Why a message cannot have this length, or null if it can. */
    public @Nullable Reason tooLong(long length) {
        return length <= maxMessageLength
                ? null
                : Reason.of(
                        TransportCause.BAD_MESSAGE_LENGTH,
                        "a message holds at most %d bytes, not %d",
                        maxMessageLength,
                        length);
    }
}
