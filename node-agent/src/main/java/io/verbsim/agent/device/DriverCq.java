package io.verbsim.agent.device;

import io.verbsim.v1.RingRecord;
import io.verbsim.v1.Wc;

/** The software end of a CQ. Polling is split in two, so that a completion can travel while its slots stay taken. */
public interface DriverCq {
    int capacity();

    /** Decodes the next completion not yet peeked at into a cleared builder, or returns false. Frees nothing. */
    boolean peek(Wc.Builder completion);

    /** Frees the slots, in the CQ and the work queues, of the oldest completions peeked at. */
    void consume(int count);

    void arm(boolean solicitedOnly);

    /** The adapter has raised the completion event. */
    void onEvent();

    /** Up to so many of the latest entries of a QP that uses this CQ, read from the ring. */
    RingRecord dump(int qpNumber, int limit);

    void destroy();
}
