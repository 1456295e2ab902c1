package io.verbsim.sdk;

import io.verbsim.sdk.internal.TimeBase;
import java.util.function.BooleanSupplier;

/**
 * Stays awake for the start of a wait, since waking an idle core can cost more than a whole round trip. It backs off
 * while that does not pay: when waits are long, or when a yield loses a time slice to a busy process. Its counters are
 * only a guess, so races on them do no harm.
 */
final class Spinner {
    private static final int MOST_SKIPS = 1024;

    private final TimeBase time;
    private int penalty;
    private int skips;

    Spinner(TimeBase time) {
        this.time = time;
    }

    void spin(BooleanSupplier done, long timeoutNs) {
        long limitNs = time.spinNs();
        if (limitNs == 0 || limitNs > timeoutNs) {
            return;
        }
        if (skips > 0) {
            skips--;
            return;
        }
        long startNs = time.nowNs();
        while (time.leftNs(limitNs, startNs) > 0) {
            if (done.getAsBoolean()) {
                penalty -= (penalty + 7) / 8;
                return;
            }
            time.idle();
        }
        penalty = Math.min(MOST_SKIPS, 4 * penalty + 1);
        skips = penalty;
    }
}
