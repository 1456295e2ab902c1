package io.verbsim.testkit;

import io.verbsim.sdk.internal.TimeBase;
import java.time.Instant;

/** The time and the threads on which a test's tasks run. */
interface Timeline {
    TimeBase base();

    Instant now();

    /** Starts a thread that has not been started. */
    Thread start(String name, Runnable body);

    void interrupt(Thread thread);

    static Thread daemon(String name, Runnable body) {
        Thread thread = new Thread(body, name);
        thread.setDaemon(true);
        return thread;
    }
}
