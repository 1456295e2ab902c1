package io.verbsim.sdk;

import java.time.Duration;

/** What an {@code await} waited for did not come in time. Nothing was taken, and the wait can be repeated. */
public final class WaitTimeoutException extends VerbsimException {
    WaitTimeoutException(String message) {
        super(message, null);
    }

    static String sentence(String awaited, Duration timeout) {
        return "Waited " + Values.text(timeout) + " in vain for " + awaited + ".";
    }
}
