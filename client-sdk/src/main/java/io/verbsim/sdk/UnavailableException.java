package io.verbsim.sdk;

import org.jspecify.annotations.Nullable;

/**
 * The fabric or an agent cannot be reached. A context that throws this is lost, with all that it held: nothing is
 * retried, and every later call throws it again.
 */
public final class UnavailableException extends VerbsimException {
    UnavailableException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
