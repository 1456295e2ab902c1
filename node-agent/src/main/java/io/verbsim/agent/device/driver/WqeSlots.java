package io.verbsim.agent.device.driver;

/** A send queue, a receive queue or an SRQ, as its CQ sees it. */
public interface WqeSlots {
    /** The wr_id of the request that the next CQE names. */
    long peek(int wqeIndex);

    /** Frees the slot of the request that the oldest CQE names. */
    void consume(int wqeIndex);
}
