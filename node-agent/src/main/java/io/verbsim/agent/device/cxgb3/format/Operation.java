package io.verbsim.agent.device.cxgb3.format;

import com.google.common.collect.Maps;
import io.verbsim.agent.device.format.DeviceCause;
import io.verbsim.agent.device.format.QpSpec;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.WrOpcode;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The operations of the send queue. */
public enum Operation {
    SEND(WrOpcode.WR_OPCODE_SEND, WqeHeader.SEND, RdmaOp.SEND, false),
    SEND_WITH_INV(WrOpcode.WR_OPCODE_SEND_WITH_INV, WqeHeader.SEND, RdmaOp.SEND_INVALIDATE, true),
    WRITE(WrOpcode.WR_OPCODE_RDMA_WRITE, WqeHeader.WRITE, RdmaOp.WRITE, false),
    READ(WrOpcode.WR_OPCODE_RDMA_READ, WqeHeader.READ, RdmaOp.READ_REQUEST, false),
    READ_WITH_INV(WrOpcode.WR_OPCODE_RDMA_READ_WITH_INV, WqeHeader.READ, RdmaOp.READ_REQUEST, true),
    FAST_REGISTER(WrOpcode.WR_OPCODE_FAST_REG_MR, WqeHeader.FAST_REGISTER, RdmaOp.FAST_REGISTER, true),
    LOCAL_INVALIDATE(WrOpcode.WR_OPCODE_LOCAL_INV, WqeHeader.INVALIDATE, RdmaOp.LOCAL_INVALIDATE, true),
    BIND(WrOpcode.WR_OPCODE_BIND_MW, WqeHeader.BIND, RdmaOp.BIND, true);

    private static final Map<WrOpcode, Operation> BY_VERB =
            Maps.immutableEnumMap(Maps.uniqueIndex(List.of(values()), Operation::verb));

    private final WrOpcode verb;
    private final int wqeOpcode;
    private final int rdmaOp;
    private final boolean kernelOnly;

    Operation(WrOpcode verb, int wqeOpcode, int rdmaOp, boolean kernelOnly) {
        this.verb = verb;
        this.wqeOpcode = wqeOpcode;
        this.rdmaOp = rdmaOp;
        this.kernelOnly = kernelOnly;
    }

    public static @Nullable Operation of(WrOpcode verb) {
        return BY_VERB.get(verb);
    }

    public static Operation require(int verbNumber) {
        WrOpcode verb = WrOpcode.forNumber(verbNumber);
        Operation operation = verb == null ? null : of(verb);
        if (operation == null) {
            throw Refused.invalid(
                    DeviceCause.UNSUPPORTED_OPERATION, "cxgb3 has no %s", QpSpec.operationName(verbNumber));
        }
        return operation;
    }

    public WrOpcode verb() {
        return verb;
    }

    public int wqeOpcode() {
        return wqeOpcode;
    }

    public int rdmaOp(boolean solicited) {
        return wqeOpcode == WqeHeader.SEND ? RdmaOp.send(this == SEND_WITH_INV, solicited) : rdmaOp;
    }

    public boolean kernelOnly() {
        return kernelOnly;
    }

    public boolean isRead() {
        return wqeOpcode == WqeHeader.READ;
    }
}
