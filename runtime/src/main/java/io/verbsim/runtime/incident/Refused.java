package io.verbsim.runtime.incident;

import com.google.errorprone.annotations.FormatMethod;
import com.google.protobuf.Any;
import com.google.rpc.Code;
import com.google.rpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.protobuf.StatusProto;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.Refusal;

/** A verb that was turned down. It is an answer rather than a bug, so it has no stack trace. */
public final class Refused extends RuntimeException {
    private final Refusal refusal;

    public Refused(Refusal refusal) {
        super(refusal.getSentence(), null, false, false);
        this.refusal = refusal;
    }

    public static Refused of(ErrorNumber errno, Reason reason) {
        return withErrno(errno.getNumber(), reason);
    }

    /** For an errno that only stock programs get, and that the API so has no name for. */
    public static Refused withErrno(int errno, Reason reason) {
        return new Refused(Refusal.newBuilder()
                .setErrorNumberValue(errno)
                .setCode(reason.cause().name())
                .setSentence(reason.message())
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

    public String sentence() {
        return refusal.getSentence();
    }

    public IncidentRecord.Builder toIncident() {
        return IncidentRecord.newBuilder()
                .setKind(IncidentKind.INCIDENT_KIND_REFUSAL)
                .setCode(refusal.getCode())
                .setSentence(refusal.getSentence());
    }

    public Refusal refusal() {
        return refusal;
    }

    /** The gRPC status of a refused call, with the {@link Refusal} among its details. */
    public StatusRuntimeException toStatus() {
        return StatusProto.toStatusRuntimeException(Status.newBuilder()
                .setCode(code().getNumber())
                .setMessage(refusal.getSentence())
                .addDetails(Any.pack(refusal))
                .build());
    }

    private Code code() {
        return switch (refusal.getErrorNumber()) {
            case ERROR_NUMBER_EINVAL, ERROR_NUMBER_EFAULT, ERROR_NUMBER_EMSGSIZE -> Code.INVALID_ARGUMENT;
            case ERROR_NUMBER_ENOENT, ERROR_NUMBER_ENODEV -> Code.NOT_FOUND;
            case ERROR_NUMBER_ENOMEM -> Code.RESOURCE_EXHAUSTED;
            case ERROR_NUMBER_EBUSY -> Code.FAILED_PRECONDITION;
            case ERROR_NUMBER_EADDRINUSE -> Code.ALREADY_EXISTS;
            case ERROR_NUMBER_ENOSYS, ERROR_NUMBER_EOPNOTSUPP -> Code.UNIMPLEMENTED;
            default -> Code.INTERNAL;
        };
    }
}
