package io.verbsim.agent.device.format;

import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.QpType;
import io.verbsim.v1.WrOpcode;
import java.util.Set;

/**
 * A QP to be created.
 *
 * @param number QP 0 and QP 1 are the special UD QPs
 * @param operations those that will be posted; never empty
 */
public record QpSpec(
        int number, QpType type, int pd, QpCap cap, boolean signalAll, Set<WrOpcode> operations, boolean usesSrq) {
    /** The name that verbs users know an operation by, such as RDMA_WRITE, or its number if it has none. */
    public static String operationName(int number) {
        WrOpcode opcode = WrOpcode.forNumber(number);
        return opcode == null ? "opcode " + number : Words.name(opcode);
    }
}
