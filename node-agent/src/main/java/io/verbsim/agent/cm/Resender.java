package io.verbsim.agent.cm;

import io.verbsim.runtime.incident.Words;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.runtime.time.Timer;
import io.verbsim.wire.mad.Mad;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Repeats a message until it is answered. The pauses double up to the response timeout that a REQ declares, which is
 * that of Linux; they start shorter than that, so that one lost MAD does not cost a test four seconds.
 */
final class Resender {
    /** Times are codes, for 4.096 us times 2 to that power. */
    static final int RESPONSE_TIMEOUT = 20;

    /** What Linux's MRA asks for, in place of the response timeout. */
    static final int SERVICE_TIMEOUT = 24;

    static final int MAX_RETRIES = 15;
    static final long LONGEST_RETRYING_NS = (MAX_RETRIES + 1) * nanoseconds(RESPONSE_TIMEOUT);

    private static final int FIRST_TIMEOUT = 16;

    private final Scheduler scheduler;
    private final Timer timer;
    private final Consumer<Mad> send;
    private @Nullable Mad message;
    private @Nullable Runnable onExhausted;
    private int transmissions;
    private int maxTransmissions;
    private int timeout;
    private long startNs;

    Resender(Scheduler scheduler, Consumer<Mad> send) {
        this.scheduler = scheduler;
        this.timer = new Timer(scheduler, this::transmit);
        this.send = send;
    }

    /** Sends for the first time. Without {@code onExhausted} there is no limit to the retries. */
    void start(Mad message, @Nullable Runnable onExhausted) {
        this.message = message;
        this.onExhausted = onExhausted;
        transmissions = 0;
        maxTransmissions = MAX_RETRIES + 1;
        timeout = FIRST_TIMEOUT;
        startNs = scheduler.nowNs();
        transmit();
    }

    /** Sends a copy that does not count as a retry. */
    void repeatNow() {
        send.accept(Objects.requireNonNull(message));
    }

    /** The message has arrived, and its answer will take a while. The wait is as long as in Linux, with more repeats. */
    void slowDown() {
        maxTransmissions = (MAX_RETRIES + 1) << (SERVICE_TIMEOUT - RESPONSE_TIMEOUT);
        timeout = RESPONSE_TIMEOUT;
        timer.start(nanoseconds(timeout));
    }

    void stop() {
        timer.close();
    }

    /** Such as "16 transmissions in 55.6 s". */
    String attempts() {
        return transmissions
                + (transmissions == 1 ? " transmission in " : " transmissions in ")
                + Words.duration(scheduler.nowNs() - startNs);
    }

    private void transmit() {
        if (onExhausted != null && transmissions >= maxTransmissions) {
            onExhausted.run();
            return;
        }
        transmissions++;
        repeatNow();
        timer.start(nanoseconds(timeout));
        timeout = Math.min(timeout + 1, RESPONSE_TIMEOUT);
    }

    private static long nanoseconds(int code) {
        return 4096L << code;
    }
}
