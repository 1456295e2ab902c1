package io.verbsim.agent.transport.ib;

import io.verbsim.v1.QpState;
import io.verbsim.wire.AddressVector;

/** The half of a QP that works through its send queue. */
sealed interface Requester permits RcRequester, UnreliableRequester {
    /** What a requester needs of its QP. */
    interface Qp {
        QpState state();

        QpContext context();

        /** Asks for a turn at the link. */
        void wake();

        /** Whether the fabric holds traffic on this path. A turn then follows. */
        boolean mustWait(AddressVector path);

        /** Whether congestion control holds its next packet back. A turn then follows. */
        boolean isThrottled();

        /** Whether the fabric models congestion, so that the port's senders take turns as a card's do. */
        boolean takesTurnsByPacket();
    }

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
