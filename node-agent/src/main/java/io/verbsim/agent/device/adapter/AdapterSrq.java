package io.verbsim.agent.device.adapter;

/** The hardware end of a shared receive queue. */
public interface AdapterSrq extends ReceiveSource {
    /** How many receives are posted and not yet taken. */
    int available();
}
