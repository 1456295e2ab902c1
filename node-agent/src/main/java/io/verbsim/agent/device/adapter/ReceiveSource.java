package io.verbsim.agent.device.adapter;

/** A queue of posted receives, as the hardware sees it. */
public interface ReceiveSource {
    /** Takes the next receive, or returns false if none is posted. */
    boolean nextRecv(RecvWqe wqe);
}
