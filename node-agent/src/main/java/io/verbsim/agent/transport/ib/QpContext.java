package io.verbsim.agent.transport.ib;

import io.verbsim.agent.transport.Port;
import io.verbsim.wire.AddressVector;

/**
 * The attributes that a QP's requester and responder work by. Timers and retry counts are the codes of ibv_qp_attr.
 *
 * @param destQp {@link #UNCONNECTED} on UD, and before RTR
 * @param mtu the largest payload of a packet, in bytes
 */
public record QpContext(
        AddressVector path,
        int destQp,
        int mtu,
        int qkey,
        int accessFlags,
        int maxDestRdAtomic,
        int minRnrTimer,
        int maxRdAtomic,
        int timeout,
        int retryCount,
        int rnrRetry) {
    public static final int UNCONNECTED = -1;
    static final QpContext RESET =
            new QpContext(new AddressVector(), UNCONNECTED, Port.MAX_MTU, 0, 0, 0, 0, 0, 0, 0, 0);

    /** The connected QP, as reasons name it. */
    String peer() {
        return Routes.describe(path) + " QP " + destQp;
    }
}
