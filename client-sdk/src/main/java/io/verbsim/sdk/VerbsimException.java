package io.verbsim.sdk;

import org.jspecify.annotations.Nullable;

/**
 * A call or a wait failed. An interrupted wait or empty poll throws this class itself, with an {@link InterruptedException} as its
 * cause and the thread's interrupt status still set; a verb that was interrupted may yet take effect.
 */
public sealed class VerbsimException extends RuntimeException
        permits RefusedException,
                RequestFailedException,
                UnavailableException,
                WaitTimeoutException,
                ConnectionFailedException {
    VerbsimException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
