package io.verbsim.sdk;

import io.verbsim.v1.Refusal;
import java.util.OptionalInt;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** A verb was turned down. The context stays usable. */
public final class RefusedException extends VerbsimException {
    private final Refusal refusal;
    private final @Nullable Long requestId;

    RefusedException(String subject, Refusal refusal, @Nullable Long requestId) {
        super(
                subject + " refused with " + Codes.ERRNO.decode(refusal.getErrorNumberValue()) + " ("
                        + refusal.getCode() + "): " + refusal.getSentence(),
                null);
        this.refusal = refusal;
        this.requestId = requestId;
    }

    /** What libibverbs would return. */
    public Errno errno() {
        return Codes.ERRNO.decode(refusal.getErrorNumberValue());
    }

    /** A stable code for the check that failed, as in {@link Incident#code}. */
    public String code() {
        return refusal.getCode();
    }

    /** One sentence with the values. Its wording is not stable. */
    public String sentence() {
        return refusal.getSentence();
    }

    /** For a post, the index of the refused request in its chain. Those before it stay posted, those after are not. */
    public OptionalInt badIndex() {
        return Values.optional(refusal.hasBadIndex(), refusal.getBadIndex());
    }

    /** For a post, the id of the refused request. */
    public OptionalLong requestId() {
        return requestId == null ? OptionalLong.empty() : OptionalLong.of(requestId);
    }
}
