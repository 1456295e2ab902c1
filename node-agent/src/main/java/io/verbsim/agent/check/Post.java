package io.verbsim.agent.check;

import io.verbsim.runtime.incident.Words;
import io.verbsim.runtime.stack.CallStack;
import io.verbsim.v1.WrFlag;
import io.verbsim.v1.WrOpcode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A work request, as the program has posted it.
 *
 * @param serial how the program's library names it later, or 0
 * @param opcode null for a receive
 * @param flags those of {@link WrFlag}
 * @param key the rkey, the key to invalidate, or the new key of a bind or a fast-register
 */
public record Post(
        long serial,
        long wrId,
        @Nullable WrOpcode opcode,
        int flags,
        List<Sge> sges,
        long remoteAddress,
        int key,
        CallStack stack) {
    public record Sge(long address, long length, int lkey) {}

    public static Post receive(long wrId, List<Sge> sges, CallStack stack) {
        return new Post(0, wrId, null, 0, sges, 0, 0, stack);
    }

    boolean has(WrFlag flag) {
        return (flags & flag.getNumber()) != 0;
    }

    long length() {
        long length = 0;
        for (Sge sge : sges) {
            length += sge.length;
        }
        return length;
    }

    boolean isReceive() {
        return opcode == null;
    }

    boolean isRead() {
        return opcode == WrOpcode.WR_OPCODE_RDMA_READ || opcode == WrOpcode.WR_OPCODE_RDMA_READ_WITH_INV;
    }

    boolean isWrite() {
        return opcode == WrOpcode.WR_OPCODE_RDMA_WRITE || opcode == WrOpcode.WR_OPCODE_RDMA_WRITE_WITH_IMM;
    }

    boolean isAtomic() {
        return opcode == WrOpcode.WR_OPCODE_ATOMIC_CMP_AND_SWP
                || opcode == WrOpcode.WR_OPCODE_ATOMIC_FETCH_AND_ADD
                || opcode == WrOpcode.WR_OPCODE_MASKED_ATOMIC_CMP_AND_SWP
                || opcode == WrOpcode.WR_OPCODE_MASKED_ATOMIC_FETCH_AND_ADD;
    }

    /** Whether its SGEs are what it sends. */
    boolean hasSource() {
        return isWrite()
                || opcode == WrOpcode.WR_OPCODE_SEND
                || opcode == WrOpcode.WR_OPCODE_SEND_WITH_IMM
                || opcode == WrOpcode.WR_OPCODE_SEND_WITH_INV;
    }

    /** Whether its SGEs are where the card stores. */
    boolean hasTarget() {
        return isReceive() || isRead() || isAtomic();
    }

    String operation() {
        return opcode == null ? "RECV" : Words.name(opcode);
    }
}
