package io.verbsim.agent.transport.ib;

import io.verbsim.agent.transport.SendEngine;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.WrOpcode;
import io.verbsim.wire.Opcode;
import io.verbsim.wire.Opcode.Extension;
import io.verbsim.wire.Opcode.Operation;
import io.verbsim.wire.Opcode.Position;
import io.verbsim.wire.Opcode.Service;

/** How work requests and packet opcodes correspond, and which type of QP has which. */
final class Operations {
    private Operations() {}

    static boolean isAllowed(WrOpcode opcode, Service service) {
        return switch (opcode) {
            case WR_OPCODE_SEND, WR_OPCODE_SEND_WITH_IMM -> true;
            case WR_OPCODE_RDMA_WRITE, WR_OPCODE_RDMA_WRITE_WITH_IMM -> service != Service.UD;
            case UNRECOGNIZED -> false;
            default -> SendEngine.isLocal(opcode) ? service != Service.UD : service == Service.RC;
        };
    }

    /** The opcode of one packet of a request that is allowed and not local. */
    static Opcode packet(WrOpcode opcode, Service service, boolean first, boolean last) {
        Position position = Position.of(first, last);
        return switch (opcode) {
            case WR_OPCODE_SEND -> Opcode.of(service, Operation.SEND, position, null);
            case WR_OPCODE_SEND_WITH_IMM -> Opcode.of(service, Operation.SEND, position, Extension.IMMEDIATE);
            case WR_OPCODE_SEND_WITH_INV -> Opcode.of(service, Operation.SEND, position, Extension.IETH);
            case WR_OPCODE_RDMA_WRITE -> Opcode.of(service, Operation.WRITE, position, null);
            case WR_OPCODE_RDMA_WRITE_WITH_IMM -> Opcode.of(service, Operation.WRITE, position, Extension.IMMEDIATE);
            case WR_OPCODE_RDMA_READ, WR_OPCODE_RDMA_READ_WITH_INV -> Opcode.RC_READ_REQUEST;
            case WR_OPCODE_ATOMIC_CMP_AND_SWP -> Opcode.RC_COMPARE_SWAP;
            case WR_OPCODE_ATOMIC_FETCH_AND_ADD -> Opcode.RC_FETCH_ADD;
            case WR_OPCODE_MASKED_ATOMIC_CMP_AND_SWP -> Opcode.RC_MASKED_COMPARE_SWAP;
            case WR_OPCODE_MASKED_ATOMIC_FETCH_AND_ADD -> Opcode.RC_MASKED_FETCH_ADD;
            default -> throw new IllegalArgumentException(opcode + " sends no packet");
        };
    }

    /** What the sender of a request packet posted, as far as that packet tells. */
    static WrOpcode posted(Opcode opcode) {
        boolean immediate = opcode.has(Extension.IMMEDIATE);
        if (opcode.operation() == Operation.WRITE) {
            return immediate ? WrOpcode.WR_OPCODE_RDMA_WRITE_WITH_IMM : WrOpcode.WR_OPCODE_RDMA_WRITE;
        }
        return switch (opcode) {
            case RC_READ_REQUEST -> WrOpcode.WR_OPCODE_RDMA_READ;
            case RC_COMPARE_SWAP -> WrOpcode.WR_OPCODE_ATOMIC_CMP_AND_SWP;
            case RC_FETCH_ADD -> WrOpcode.WR_OPCODE_ATOMIC_FETCH_AND_ADD;
            case RC_MASKED_COMPARE_SWAP -> WrOpcode.WR_OPCODE_MASKED_ATOMIC_CMP_AND_SWP;
            case RC_MASKED_FETCH_ADD -> WrOpcode.WR_OPCODE_MASKED_ATOMIC_FETCH_AND_ADD;
            case RC_SEND_LAST_WITH_INVALIDATE, RC_SEND_ONLY_WITH_INVALIDATE -> WrOpcode.WR_OPCODE_SEND_WITH_INV;
            default -> immediate ? WrOpcode.WR_OPCODE_SEND_WITH_IMM : WrOpcode.WR_OPCODE_SEND;
        };
    }

    static String name(Opcode opcode) {
        return opcode.isResponse() ? opcode.operation().name() : Words.name(posted(opcode));
    }
}
