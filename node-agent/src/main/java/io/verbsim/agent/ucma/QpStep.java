package io.verbsim.agent.ucma;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.cm.QpAttributes;
import io.verbsim.agent.verbs.Node;
import io.verbsim.v1.QpState;

/** The answer to rdma_init_qp_attr: an ib_uverbs_qp_attr with what a QP needs to reach one state. */
final class QpStep {
    /** The bits of {@code ibv_qp_attr_mask}. */
    private static final int STATE = 1;

    private static final int ACCESS_FLAGS = 1 << 3;
    private static final int PKEY_INDEX_AND_PORT = 1 << 4 | 1 << 5;
    private static final int QKEY = 1 << 6;
    /** The address, the MTU, the receive PSN, the RNR timer, the depth served and the peer's QP. */
    private static final int FOR_RTR = 1 << 7 | 1 << 8 | 1 << 12 | 1 << 15 | 1 << 17 | 1 << 20;
    /** The timeout, the two retry counts, the initiator depth and the send PSN. */
    private static final int FOR_RTS = 1 << 9 | 1 << 10 | 1 << 11 | 1 << 13 | 1 << 16;

    private static final int LENGTH = 144;
    private static final int AT_STATE = 4;
    private static final int AT_MTU = 12;
    private static final int AT_QKEY = 20;
    private static final int AT_RQ_PSN = 24;
    private static final int AT_SQ_PSN = 28;
    private static final int AT_DEST_QP = 32;
    private static final int AT_ACCESS = 36;
    private static final int AT_ADDRESS = 40;
    private static final int AT_MAX_RD_ATOMIC = 130;
    private static final int AT_MAX_DEST_RD_ATOMIC = 131;
    private static final int AT_MIN_RNR_TIMER = 132;
    private static final int AT_PORT = 133;
    private static final int AT_TIMEOUT = 134;
    private static final int AT_RETRY_COUNT = 135;
    private static final int AT_RNR_RETRY = 136;

    private QpStep() {}

    static ByteBuf initDatagram(int state, int qkey) {
        return start(state, PKEY_INDEX_AND_PORT | QKEY)
                .setByte(AT_PORT, Node.PORT_NUMBER)
                .setIntLE(AT_QKEY, qkey);
    }

    static ByteBuf init(int state, int access) {
        return start(state, PKEY_INDEX_AND_PORT | ACCESS_FLAGS)
                .setByte(AT_PORT, Node.PORT_NUMBER)
                .setIntLE(AT_ACCESS, access);
    }

    static ByteBuf readyToReceive(QpAttributes.ReadyToReceive rtr, int depth) {
        ByteBuf out = start(QpState.QP_STATE_RTR_VALUE, FOR_RTR);
        Structs.addressVector(
                out.duplicate().writerIndex(AT_ADDRESS), rtr.route(), rtr.flowLabel(), rtr.trafficClass());
        return out.setIntLE(AT_MTU, rtr.pathMtuCode())
                .setIntLE(AT_RQ_PSN, rtr.rqPsn())
                .setIntLE(AT_DEST_QP, rtr.destQpNumber())
                .setByte(AT_MAX_DEST_RD_ATOMIC, depth)
                .setByte(AT_MIN_RNR_TIMER, QpAttributes.MIN_RNR_TIMER);
    }

    static ByteBuf readyToSend(QpAttributes.ReadyToSend rts, int depth, int timeout) {
        return start(QpState.QP_STATE_RTS_VALUE, FOR_RTS)
                .setIntLE(AT_SQ_PSN, rts.sqPsn())
                .setByte(AT_MAX_RD_ATOMIC, depth)
                .setByte(AT_TIMEOUT, timeout)
                .setByte(AT_RETRY_COUNT, rts.retryCount())
                .setByte(AT_RNR_RETRY, rts.rnrRetry());
    }

    private static ByteBuf start(int state, int mask) {
        return Unpooled.buffer(LENGTH)
                .writeZero(LENGTH)
                .setIntLE(0, STATE | mask)
                .setIntLE(AT_STATE, state);
    }
}
