package io.verbsim.agent.transport.ib;

import io.verbsim.wire.Frame;

/** The half of a QP that serves arriving requests. */
sealed interface Responder permits RcResponder, UcResponder, UdResponder {
    void onRequest(Frame frame);

    /** Sends the responses that it owes, and returns whether it wants another turn. */
    default boolean takeTurn() {
        return false;
    }

    /** Forgets what is in progress, and starts again from this PSN. */
    void restart(int psn);

    int expectedPsn();
}
