package io.verbsim.agent.device.cxgb3.format;

import io.verbsim.agent.device.dump.RingDump;

/** The opcodes of a CQE, which the body of a WQE uses too. The first eight are RDMAP's. */
public final class RdmaOp {
    public static final int WRITE = 0;
    public static final int READ_REQUEST = 1;
    public static final int READ_RESPONSE = 2;
    public static final int SEND = 3;
    public static final int SEND_INVALIDATE = 4;
    private static final int SEND_SOLICITED = 5;
    private static final int SEND_SOLICITED_INVALIDATE = 6;
    public static final int TERMINATE = 7;
    static final int BIND = 9;
    static final int FAST_REGISTER = 10;
    static final int LOCAL_INVALIDATE = 11;

    private RdmaOp() {}

    public static String name(int opcode) {
        return switch (opcode) {
            case WRITE -> "RDMA_WRITE";
            case READ_REQUEST -> "READ_REQUEST";
            case READ_RESPONSE -> "READ_RESPONSE";
            case SEND -> "SEND";
            case SEND_INVALIDATE -> "SEND_WITH_INV";
            case SEND_SOLICITED -> "SEND_WITH_SE";
            case SEND_SOLICITED_INVALIDATE -> "SEND_WITH_SE_INV";
            case TERMINATE -> "TERMINATE";
            case BIND -> "BIND_MW";
            case FAST_REGISTER -> "FAST_REG_MR";
            case LOCAL_INVALIDATE -> "LOCAL_INV";
            default -> RingDump.UNKNOWN;
        };
    }

    public static int send(boolean invalidate, boolean solicited) {
        return (solicited ? SEND_SOLICITED : SEND) + (invalidate ? 1 : 0);
    }

    public static boolean isSend(int opcode) {
        return opcode >= SEND && opcode <= SEND_SOLICITED_INVALIDATE;
    }

    public static boolean invalidates(int opcode) {
        return opcode == SEND_INVALIDATE || opcode == SEND_SOLICITED_INVALIDATE;
    }

    public static boolean solicits(int opcode) {
        return opcode == SEND_SOLICITED || opcode == SEND_SOLICITED_INVALIDATE;
    }
}
