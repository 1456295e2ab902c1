package io.verbsim.runtime.call;

import io.grpc.Context;

/**
 * A call with one request waits for a turn before that request is read, and keeps the turn until its answer has been
 * written. So a client may start any number of large reads or writes, and only a few of them take memory at a time.
 */
public final class CallTurn {
    static final Context.Key<Runnable> END = Context.keyWithDefault("the end of the call's turn", () -> {});

    private CallTurn() {}

    /** Ends the turn of the current call, which may wait for long and will have a small answer. */
    public static void giveUp() {
        END.get().run();
    }
}
