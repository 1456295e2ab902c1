package io.verbsim.agent.transport;

import io.micrometer.core.instrument.MeterRegistry;
import io.verbsim.agent.memory.KeyTable;
import io.verbsim.runtime.incident.IncidentSink;
import io.verbsim.runtime.time.Scheduler;

/**
 * What the transports of a node have in common.
 *
 * @param hasSqe whether a failed send leaves the receive queue of a UC or UD QP working
 * @param minAckTimeoutNs a floor under every ACK timeout, so that a pause of the JVM is not taken for loss
 */
public record PortSetup(
        Scheduler scheduler,
        KeyTable keys,
        IncidentSink incidents,
        MeterRegistry meters,
        long maxMessageLength,
        boolean hasSqe,
        long minAckTimeoutNs) {}
