package io.verbsim.agent.memory;

import com.google.errorprone.annotations.FormatMethod;
import io.verbsim.runtime.incident.Reason;

/** An access to memory that is not there, or that its key does not allow. */
public final class MemoryFault extends RuntimeException {
    private final Reason reason;

    public MemoryFault(Reason reason) {
        super(reason.message(), null, false, false);
        this.reason = reason;
    }

    @FormatMethod
    static MemoryFault of(MemoryCause cause, String format, Object... values) {
        return new MemoryFault(Reason.of(cause, format, values));
    }

    public Reason reason() {
        return reason;
    }
}
