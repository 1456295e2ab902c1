package io.verbsim.agent.transport.iwarp;

import com.google.errorprone.annotations.FormatMethod;
import io.verbsim.agent.device.adapter.IwarpCheck;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.runtime.incident.Reason;

/** A check that has failed, which on iWARP always ends the connection. */
final class Violation extends RuntimeException {
    final IwarpCheck check;
    final Reason reason;

    Violation(IwarpCheck check, Reason reason) {
        super(reason.message(), null, false, false);
        this.check = check;
        this.reason = reason;
    }

    @FormatMethod
    static Violation ofSegment(IwarpCheck check, String format, Object... values) {
        return new Violation(check, Reason.of(IwarpCause.BAD_DDP_SEGMENT, format, values));
    }

    static Violation of(MemoryFault fault) {
        return new Violation(IwarpCheck.of(fault), fault.reason());
    }

    /** For a range that the peer named. DDP tells one that wraps from one that is only out of bounds. */
    static Violation of(MemoryFault fault, long address, long length) {
        boolean wraps = Long.compareUnsigned(address + length - 1, address) < 0;
        return wraps && IwarpCheck.of(fault) == IwarpCheck.BOUNDS
                ? new Violation(IwarpCheck.WRAP, fault.reason())
                : of(fault);
    }
}
