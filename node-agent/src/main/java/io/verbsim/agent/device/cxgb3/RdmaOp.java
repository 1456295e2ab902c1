package io.verbsim.agent.device.cxgb3;

/** The opcodes of a CQE, which the body of a WQE uses too. The first eight are RDMAP's. */
final class RdmaOp {
    static final int WRITE = 0;
    static final int READ_REQUEST = 1;
    static final int READ_RESPONSE = 2;
    static final int SEND = 3;
    static final int SEND_INVALIDATE = 4;
    static final int SEND_SOLICITED = 5;
    static final int SEND_SOLICITED_INVALIDATE = 6;
    static final int TERMINATE = 7;
    static final int BIND = 9;
    static final int FAST_REGISTER = 10;
    static final int LOCAL_INVALIDATE = 11;

    private RdmaOp() {}

    static int send(boolean invalidate, boolean solicited) {
        return (solicited ? SEND_SOLICITED : SEND) + (invalidate ? 1 : 0);
    }

    static boolean isSend(int opcode) {
        return opcode >= SEND && opcode <= SEND_SOLICITED_INVALIDATE;
    }

    static boolean invalidates(int opcode) {
        return opcode == SEND_INVALIDATE || opcode == SEND_SOLICITED_INVALIDATE;
    }

    static boolean solicits(int opcode) {
        return opcode == SEND_SOLICITED || opcode == SEND_SOLICITED_INVALIDATE;
    }
}
