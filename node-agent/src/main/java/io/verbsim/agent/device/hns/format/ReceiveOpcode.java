package io.verbsim.agent.device.hns.format;

import io.verbsim.v1.WrOpcode;
import org.jspecify.annotations.Nullable;

/** What arrived, as a receive CQE says it. These are not the numbers of the send opcodes. */
public enum ReceiveOpcode {
    RDMA_WRITE_IMM(0),
    SEND(1),
    SEND_IMM(2),
    SEND_INVALIDATE(3);

    private static final ReceiveOpcode[] ALL = values();

    private final int code;

    ReceiveOpcode(int code) {
        this.code = code;
    }

    public static @Nullable ReceiveOpcode ofCode(int code) {
        for (ReceiveOpcode opcode : ALL) {
            if (opcode.code == code) {
                return opcode;
            }
        }
        return null;
    }

    /** By what the peer posted. */
    static ReceiveOpcode of(WrOpcode posted) {
        return switch (posted) {
            case WR_OPCODE_RDMA_WRITE_WITH_IMM -> RDMA_WRITE_IMM;
            case WR_OPCODE_SEND_WITH_IMM -> SEND_IMM;
            case WR_OPCODE_SEND_WITH_INV -> SEND_INVALIDATE;
            default -> SEND;
        };
    }

    int code() {
        return code;
    }
}
