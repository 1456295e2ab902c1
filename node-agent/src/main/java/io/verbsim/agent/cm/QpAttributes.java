package io.verbsim.agent.cm;

import io.verbsim.agent.memory.Access;

/**
 * What a QP needs for INIT, RTR and RTS, as from rdma_init_qp_attr. The two depths are those that the peer asked for,
 * and the caller may lower them.
 */
public record QpAttributes(ReadyToReceive rtr, ReadyToSend rts) {
    /** What rdma_cm gives every QP: the code for 655 ms. */
    public static final int MIN_RNR_TIMER = 0;

    public record ReadyToReceive(
            Route route,
            int flowLabel,
            int trafficClass,
            int pathMtuCode,
            int destQpNumber,
            int rqPsn,
            int maxDestRdAtomic) {}

    public record ReadyToSend(int sqPsn, int timeout, int retryCount, int rnrRetry, int maxRdAtomic) {}

    /** For INIT or RTR. The peer may always write, and may read and use atomics if this end serves any. */
    public static int accessFlags(int maxDestRdAtomic) {
        return maxDestRdAtomic == 0 ? Access.REMOTE_WRITE : Access.REMOTE;
    }
}
