package io.verbsim.agent.memory;

import io.verbsim.runtime.incident.Reason;

/** An access to memory that is not there. */
public final class MemoryFault extends RuntimeException {
    private final Reason reason;

    public MemoryFault(Reason reason) {
        super(reason.message(), null, false, false);
        this.reason = reason;
    }

    public Reason reason() {
        return reason;
    }
}
