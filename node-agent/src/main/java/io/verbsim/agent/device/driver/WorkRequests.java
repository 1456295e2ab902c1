package io.verbsim.agent.device.driver;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.device.format.DeviceCause;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.ScatterGather;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.WcOpcode;
import io.verbsim.v1.WrFlag;
import io.verbsim.v1.WrOpcode;
import java.util.List;
import java.util.function.Consumer;

/** What every driver asks of the requests that it is given. */
public final class WorkRequests {
    private WorkRequests() {}

    /** Posts a chain in order. A refusal ends it, and is given the index of its request. */
    public static <W> void postEach(List<W> chain, Consumer<W> post) {
        for (int index = 0; index < chain.size(); index++) {
            try {
                post.accept(chain.get(index));
            } catch (Refused refused) {
                throw refused.at(index);
            }
        }
    }

    public static boolean has(SendWr request, WrFlag flag) {
        return (request.getSendFlags() & flag.getNumber()) != 0;
    }

    /** The bytes that a request carries, whether in its SGEs or by itself. */
    public static long length(SendWr request) {
        if (!request.getInlineData().isEmpty()) {
            return request.getInlineData().size();
        }
        long length = 0;
        for (int index = 0; index < request.getSgListCount(); index++) {
            length += Integer.toUnsignedLong(request.getSgList(index).getLength());
        }
        return length;
    }

    /**
     * Copies those bytes to the start of an array-backed buffer that has room for them. As in a real driver, an
     * address is all that counts: keys are not looked at.
     *
     * @throws Refused with EFAULT where a real program would crash
     */
    public static void gather(SendWr request, AddressSpace buffers, ByteBuf into) {
        if (!request.getInlineData().isEmpty()) {
            request.getInlineData().copyTo(into.array(), into.arrayOffset());
            return;
        }
        try {
            int filled = 0;
            for (int index = 0; index < request.getSgListCount(); index++) {
                ScatterGather sge = request.getSgList(index);
                if (sge.getLength() != 0) {
                    buffers.read(sge.getAddr(), into, filled, sge.getLength());
                    filled += sge.getLength();
                }
            }
        } catch (MemoryFault fault) {
            throw Refused.of(ErrorNumber.ERROR_NUMBER_EFAULT, fault.reason());
        }
    }

    /** The opcode of the completion of a request. */
    public static WcOpcode completionOf(WrOpcode operation) {
        return switch (operation) {
            case WR_OPCODE_SEND, WR_OPCODE_SEND_WITH_IMM, WR_OPCODE_SEND_WITH_INV -> WcOpcode.WC_OPCODE_SEND;
            case WR_OPCODE_RDMA_WRITE, WR_OPCODE_RDMA_WRITE_WITH_IMM -> WcOpcode.WC_OPCODE_RDMA_WRITE;
            case WR_OPCODE_RDMA_READ, WR_OPCODE_RDMA_READ_WITH_INV -> WcOpcode.WC_OPCODE_RDMA_READ;
            case WR_OPCODE_ATOMIC_CMP_AND_SWP -> WcOpcode.WC_OPCODE_COMP_SWAP;
            case WR_OPCODE_ATOMIC_FETCH_AND_ADD -> WcOpcode.WC_OPCODE_FETCH_ADD;
            case WR_OPCODE_MASKED_ATOMIC_CMP_AND_SWP -> WcOpcode.WC_OPCODE_MASKED_COMP_SWAP;
            case WR_OPCODE_MASKED_ATOMIC_FETCH_AND_ADD -> WcOpcode.WC_OPCODE_MASKED_FETCH_ADD;
            case WR_OPCODE_FAST_REG_MR -> WcOpcode.WC_OPCODE_FAST_REG_MR;
            case WR_OPCODE_LOCAL_INV -> WcOpcode.WC_OPCODE_LOCAL_INV;
            case WR_OPCODE_BIND_MW -> WcOpcode.WC_OPCODE_BIND_MW;
            case UNRECOGNIZED -> throw new IllegalArgumentException("an unknown operation has no completion");
        };
    }

    /** The real drivers differ in the errno. */
    public static Refused tooManySges(ErrorNumber errno, int qpNumber, String operation, int count, int limit) {
        return Refused.of(
                errno,
                Reason.of(
                        DeviceCause.TOO_MANY_SGES,
                        "the %s has %d SGEs, and QP %d has room for %d",
                        operation,
                        count,
                        qpNumber,
                        limit));
    }

    public static Refused undeclared(WrOpcode operation, int qpNumber) {
        return Refused.invalid(
                DeviceCause.UNDECLARED_OPERATION,
                "%s is not among the operations that QP %d was created for",
                Words.name(operation),
                qpNumber);
    }

    public static Refused unsupportedFlags(int flags, int qpNumber) {
        return Refused.invalid(
                DeviceCause.UNSUPPORTED_SEND_FLAG, "QP %d does not take send flags 0x%x", qpNumber, flags);
    }

    public static void requireRoomInSrqWqe(RecvWr request, int maxSge) {
        if (request.getSgListCount() > maxSge) {
            throw Refused.invalid(
                    DeviceCause.TOO_MANY_SGES,
                    "the receive has %d SGEs, and the SRQ has room for %d",
                    request.getSgListCount(),
                    maxSge);
        }
    }

    public static Refused srqFull(int maxWr) {
        return Refused.noMemory(
                DeviceCause.RECEIVE_QUEUE_FULL,
                "the SRQ is full: each of its %d receives keeps its slot until its completion is polled",
                maxWr);
    }
}
