package io.verbsim.agent.device.format;

import io.verbsim.v1.Wc;
import io.verbsim.v1.WcFlag;
import io.verbsim.v1.WcOpcode;
import io.verbsim.v1.WrOpcode;
import org.jspecify.annotations.Nullable;

/** What arrived, as a receive CQE says it. mlx4 and hns number these alike, and not as they do their send opcodes. */
public enum ReceiveOpcode {
    RDMA_WRITE_WITH_IMM(0),
    SEND(1),
    SEND_WITH_IMM(2),
    SEND_WITH_INV(3);

    private static final ReceiveOpcode[] BY_CODE = values();

    private final int code;

    ReceiveOpcode(int code) {
        this.code = code;
    }

    public static @Nullable ReceiveOpcode ofCode(int code) {
        return code < BY_CODE.length ? BY_CODE[code] : null;
    }

    /** By what the peer posted. */
    public static ReceiveOpcode of(WrOpcode posted) {
        return switch (posted) {
            case WR_OPCODE_RDMA_WRITE_WITH_IMM -> RDMA_WRITE_WITH_IMM;
            case WR_OPCODE_SEND_WITH_IMM -> SEND_WITH_IMM;
            case WR_OPCODE_SEND_WITH_INV -> SEND_WITH_INV;
            default -> SEND;
        };
    }

    public int code() {
        return code;
    }

    /** Gives a completion its opcode, and the immediate or the invalidated key if the message had one. */
    public Wc.Builder describe(Wc.Builder completion, int immediateOrKey) {
        completion.setOpcode(
                this == RDMA_WRITE_WITH_IMM ? WcOpcode.WC_OPCODE_RECV_RDMA_WITH_IMM : WcOpcode.WC_OPCODE_RECV);
        return switch (this) {
            case SEND -> completion;
            case SEND_WITH_INV ->
                completion.setWcFlags(WcFlag.WC_FLAG_WITH_INV_VALUE).setInvalidatedRkey(immediateOrKey);
            default -> completion.setWcFlags(WcFlag.WC_FLAG_WITH_IMM_VALUE).setImmData(immediateOrKey);
        };
    }
}
