package io.verbsim.agent.transport.ib;

/** The half of a QP that works through its send queue. */
sealed interface Requester permits RcRequester, UnreliableRequester {

    /** Sends what it may, and returns whether it wants another turn. */
    boolean takeTurn();

    /** Whether no request is between its start and its completion. */
    boolean drained();

    /** Flushes the requests that it has fetched. */
    void flush();

    /** Forgets the requests that it has fetched, and starts again from this PSN. */
    void restart(int psn);

    int nextPsn();
}
