package io.verbsim.agent.rpc;

import com.google.protobuf.Duration;
import io.verbsim.agent.verbs.VerbsCause;
import io.verbsim.runtime.incident.Refused;
import java.util.concurrent.TimeUnit;

/** The times that a request may give. */
final class Durations {
    private static final long MAX_SECONDS = 3600;

    private Durations() {}

    static long toNanos(String name, Duration duration) {
        long seconds = duration.getSeconds();
        long nanos =
                seconds < 0 || seconds > MAX_SECONDS ? -1 : TimeUnit.SECONDS.toNanos(seconds) + duration.getNanos();
        if (nanos < 0 || nanos > TimeUnit.SECONDS.toNanos(MAX_SECONDS)) {
            throw Refused.invalid(VerbsCause.BAD_VALUE, "%s must be from 0 to %d s", name, MAX_SECONDS);
        }
        return nanos;
    }
}
