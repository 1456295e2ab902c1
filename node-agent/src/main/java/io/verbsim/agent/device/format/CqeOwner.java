package io.verbsim.agent.device.format;

/** The fields by which a CQE names its work request. */
public interface CqeOwner {
    int qpNumber();

    boolean isSend();

    int wqeIndex();
}
