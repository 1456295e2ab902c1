package io.verbsim.agent.device.adapter;

/** The hardware end of a QP's rings. It distrusts every byte: a WQE that makes no sense is returned with a defect. */
public interface AdapterQp extends ReceiveSource {
    /** Takes the next WQE that software has handed over, passing over padding, or returns false. */
    boolean nextSend(SendWqe wqe);

    /** Goes back to the start of both rings. */
    void reset();
}
