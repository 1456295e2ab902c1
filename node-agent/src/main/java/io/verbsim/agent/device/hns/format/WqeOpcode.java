package io.verbsim.agent.device.hns.format;

import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.WrOpcode;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The send opcodes, which WQEs and their CQEs share. */
public enum WqeOpcode {
    SEND(0, WrOpcode.WR_OPCODE_SEND),
    SEND_INVALIDATE(1, WrOpcode.WR_OPCODE_SEND_WITH_INV),
    SEND_IMM(2, WrOpcode.WR_OPCODE_SEND_WITH_IMM),
    RDMA_WRITE(3, WrOpcode.WR_OPCODE_RDMA_WRITE),
    RDMA_WRITE_IMM(4, WrOpcode.WR_OPCODE_RDMA_WRITE_WITH_IMM),
    RDMA_READ(5, WrOpcode.WR_OPCODE_RDMA_READ),
    COMPARE_SWAP(6, WrOpcode.WR_OPCODE_ATOMIC_CMP_AND_SWP),
    FETCH_ADD(7, WrOpcode.WR_OPCODE_ATOMIC_FETCH_AND_ADD),
    MASKED_COMPARE_SWAP(8, WrOpcode.WR_OPCODE_MASKED_ATOMIC_CMP_AND_SWP),
    MASKED_FETCH_ADD(9, WrOpcode.WR_OPCODE_MASKED_ATOMIC_FETCH_AND_ADD),
    FAST_REGISTER(10, WrOpcode.WR_OPCODE_FAST_REG_MR),
    LOCAL_INVALIDATE(11, WrOpcode.WR_OPCODE_LOCAL_INV),
    BIND(12, WrOpcode.WR_OPCODE_BIND_MW);

    private static final @Nullable WqeOpcode[] BY_CODE = new WqeOpcode[32];
    private static final Map<WrOpcode, WqeOpcode> BY_OPERATION = new EnumMap<>(WrOpcode.class);

    static {
        for (WqeOpcode opcode : values()) {
            BY_CODE[opcode.code] = opcode;
            BY_OPERATION.put(opcode.operation, opcode);
        }
    }

    private final int code;
    private final WrOpcode operation;

    WqeOpcode(int code, WrOpcode operation) {
        this.code = code;
        this.operation = operation;
    }

    /** Looks up the five bits of an opcode field. */
    public static @Nullable WqeOpcode ofCode(int code) {
        return BY_CODE[code];
    }

    public static @Nullable WqeOpcode of(WrOpcode operation) {
        return BY_OPERATION.get(operation);
    }

    int code() {
        return code;
    }

    public WrOpcode operation() {
        return operation;
    }

    public String operationName() {
        return Words.name(operation);
    }

    public boolean hasImmediate() {
        return this == SEND_IMM || this == RDMA_WRITE_IMM;
    }

    public boolean invalidates() {
        return this == SEND_INVALIDATE || this == LOCAL_INVALIDATE;
    }

    public boolean isMasked() {
        return this == MASKED_COMPARE_SWAP || this == MASKED_FETCH_ADD;
    }

    public boolean compares() {
        return this == COMPARE_SWAP || this == MASKED_COMPARE_SWAP;
    }

    public boolean isAtomic() {
        return this == COMPARE_SWAP || this == FETCH_ADD || isMasked();
    }

    public boolean hasRemoteAddress() {
        return this == RDMA_WRITE || this == RDMA_WRITE_IMM || this == RDMA_READ || isAtomic();
    }

    public boolean fitsDatagram() {
        return this == SEND || this == SEND_IMM;
    }
}
