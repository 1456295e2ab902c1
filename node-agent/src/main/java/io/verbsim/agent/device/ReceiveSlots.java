package io.verbsim.agent.device;

/** Where the receives of a QP are posted, as its CQ sees it. */
public interface ReceiveSlots {
    /** The wr_id of the receive that the next CQE names. */
    long peek(int wqeIndex);

    /** Frees the slot of the receive that the oldest CQE names. */
    void consume(int wqeIndex);
}
