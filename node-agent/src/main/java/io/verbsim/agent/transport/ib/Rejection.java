package io.verbsim.agent.transport.ib;

import com.google.errorprone.annotations.FormatMethod;
import io.verbsim.agent.transport.TransportCause;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.v1.WcStatus;
import io.verbsim.wire.Aeth;
import org.jspecify.annotations.Nullable;

/** A request packet that failed one of the responder's checks. */
final class Rejection extends RuntimeException {
    final int syndrome;
    final Reason reason;
    final @Nullable WcStatus receiveStatus;

    /** The receive status is how the error ends a receive that the message has taken. */
    Rejection(int syndrome, @Nullable WcStatus receiveStatus, Reason reason) {
        super(reason.message(), null, false, false);
        this.syndrome = syndrome;
        this.receiveStatus = receiveStatus;
        this.reason = reason;
    }

    @FormatMethod
    static Rejection invalid(TransportCause cause, String format, Object... values) {
        return new Rejection(Aeth.NAK_INVALID_REQUEST, null, Reason.of(cause, format, values));
    }
}
