package io.verbsim.agent.device.mlx4.format;

import io.verbsim.agent.device.format.DeviceCause;
import io.verbsim.agent.device.format.QpSpec;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.WrOpcode;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The send opcodes, which WQEs and their CQEs share, and all that follows from each. */
public enum WqeOpcode {
    RDMA_WRITE(0x08, WrOpcode.WR_OPCODE_RDMA_WRITE, Shape.RDMA),
    RDMA_WRITE_IMM(0x09, WrOpcode.WR_OPCODE_RDMA_WRITE_WITH_IMM, Shape.RDMA),
    SEND(0x0a, WrOpcode.WR_OPCODE_SEND, Shape.SEND),
    SEND_IMM(0x0b, WrOpcode.WR_OPCODE_SEND_WITH_IMM, Shape.SEND),
    RDMA_READ(0x10, WrOpcode.WR_OPCODE_RDMA_READ, Shape.RDMA),
    COMPARE_SWAP(0x11, WrOpcode.WR_OPCODE_ATOMIC_CMP_AND_SWP, Shape.ATOMIC),
    FETCH_ADD(0x12, WrOpcode.WR_OPCODE_ATOMIC_FETCH_AND_ADD, Shape.ATOMIC),
    LOCAL_INVALIDATE(0x1b, WrOpcode.WR_OPCODE_LOCAL_INV, Shape.LOCAL_INVALIDATE),
    BIND(0x18, WrOpcode.WR_OPCODE_BIND_MW, Shape.BIND),
    SEND_INVALIDATE(0x01, WrOpcode.WR_OPCODE_SEND_WITH_INV, Shape.SEND),
    MASKED_COMPARE_SWAP(0x14, WrOpcode.WR_OPCODE_MASKED_ATOMIC_CMP_AND_SWP, Shape.MASKED_ATOMIC),
    MASKED_FETCH_ADD(0x15, WrOpcode.WR_OPCODE_MASKED_ATOMIC_FETCH_AND_ADD, Shape.ATOMIC),
    FAST_REGISTER(0x19, WrOpcode.WR_OPCODE_FAST_REG_MR, Shape.FAST_REGISTER);

    /** The code of padding, which is no operation. */
    public static final int NOP = 0x00;

    /** The segments between the control segment and the data, on a connected QP. */
    public enum Shape {
        SEND(0),
        RDMA(RemoteAddressSegment.LENGTH),
        ATOMIC(RemoteAddressSegment.LENGTH + AtomicSegment.LENGTH),
        MASKED_ATOMIC(RemoteAddressSegment.LENGTH + AtomicSegment.MASKED_LENGTH),
        LOCAL_INVALIDATE(LocalInvalidateSegment.LENGTH),
        BIND(BindSegment.LENGTH),
        FAST_REGISTER(FastRegisterSegment.LENGTH);

        private final int length;

        Shape(int length) {
            this.length = length;
        }
    }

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
    private final Shape shape;

    WqeOpcode(int code, WrOpcode operation, Shape shape) {
        this.code = code;
        this.operation = operation;
        this.shape = shape;
    }

    /** Looks up the five bits of an opcode field. */
    public static @Nullable WqeOpcode ofCode(int code) {
        return BY_CODE[code];
    }

    public static @Nullable WqeOpcode of(WrOpcode operation) {
        return BY_OPERATION.get(operation);
    }

    /** Looks up the number of a {@link WrOpcode}, and refuses one that the device lacks. */
    public static WqeOpcode require(int operation) {
        WqeOpcode opcode = BY_OPERATION.get(WrOpcode.forNumber(operation));
        if (opcode == null) {
            throw Refused.invalid(
                    DeviceCause.UNSUPPORTED_OPERATION, "mlx4 does not have %s", QpSpec.operationName(operation));
        }
        return opcode;
    }

    public int code() {
        return code;
    }

    public WrOpcode operation() {
        return operation;
    }

    public String operationName() {
        return Words.name(operation);
    }

    public Shape shape() {
        return shape;
    }

    /** Where the data starts in a WQE of a connected QP. */
    public int dataOffset() {
        return ControlSegment.LENGTH + shape.length;
    }

    public boolean kernelOnly() {
        return this == MASKED_COMPARE_SWAP || this == MASKED_FETCH_ADD || this == FAST_REGISTER;
    }

    public boolean hasImmediate() {
        return this == SEND_IMM || this == RDMA_WRITE_IMM;
    }

    public boolean isAtomic() {
        return shape == Shape.ATOMIC || shape == Shape.MASKED_ATOMIC;
    }

    /** Whether its data segments name where the response goes, rather than what to send. */
    public boolean scatters() {
        return this == RDMA_READ || isAtomic();
    }

    /** Whether it changes a key, and moves no data. */
    public boolean isKeyOperation() {
        return this == LOCAL_INVALIDATE || this == BIND || this == FAST_REGISTER;
    }

    public boolean fitsDatagram() {
        return this == SEND || this == SEND_IMM;
    }
}
