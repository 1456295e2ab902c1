package io.verbsim.runtime.incident;

import com.google.errorprone.annotations.FormatMethod;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.Refusal;

/** A verb that was turned down. It is an answer rather than a bug, so it has no stack trace. */
public final class Refused extends RuntimeException {
    private final Refusal refusal;

    private Refused(Refusal refusal) {
        super(refusal.getMessage(), null, false, false);
        this.refusal = refusal;
    }

    public static Refused of(ErrorNumber errno, Reason reason) {
        return new Refused(Refusal.newBuilder()
                .setErrno(errno)
                .setCause(reason.cause().name())
                .setMessage(reason.message())
                .build());
    }

    @FormatMethod
    public static Refused invalid(Cause cause, String format, Object... values) {
        return of(ErrorNumber.ERROR_NUMBER_EINVAL, Reason.of(cause, format, values));
    }

    @FormatMethod
    public static Refused noMemory(Cause cause, String format, Object... values) {
        return of(ErrorNumber.ERROR_NUMBER_ENOMEM, Reason.of(cause, format, values));
    }

    @FormatMethod
    public static Refused busy(Cause cause, String format, Object... values) {
        return of(ErrorNumber.ERROR_NUMBER_EBUSY, Reason.of(cause, format, values));
    }

    @FormatMethod
    public static Refused unsupported(Cause cause, String format, Object... values) {
        return of(ErrorNumber.ERROR_NUMBER_EOPNOTSUPP, Reason.of(cause, format, values));
    }

    /** The same refusal, naming the request of a chain that caused it. */
    public Refused at(int badIndex) {
        return new Refused(refusal.toBuilder().setBadIndex(badIndex).build());
    }

    public Refusal refusal() {
        return refusal;
    }
}
