package io.verbsim.agent.device.adapter;

import io.verbsim.agent.memory.MemoryCause;
import io.verbsim.agent.memory.MemoryFault;

/**
 * The checks that can end an iWARP connection. A transport says which one failed; the device chooses the completion
 * status, the event and the TERMINATE that follow from it.
 */
public enum IwarpCheck {
    /** The STag is unknown, stale, or maps nothing. */
    STAG,
    /** The STag belongs to another PD. */
    PD,
    /** The STag is a window that another QP bound. */
    QP,
    /** The STag or the QP lacks the right. */
    RIGHTS,
    /** The range wraps round the end of the address space. */
    WRAP,
    /** The range reaches outside what the STag maps. */
    BOUNDS,
    /** The STag cannot be invalidated, fast-registered or bound as asked. */
    KEY_STATE,
    /** An FPDU has a wrong CRC. */
    CRC,
    /** An MPA marker is wrong. */
    MARKER,
    /** A message is longer than its receive, or a segment has an impossible length. */
    LENGTH,
    /** No receive is posted. */
    NO_RECEIVE,
    /** The DDP version is not 1. */
    DDP_VERSION,
    /** The RDMAP version is not 1. */
    RDMAP_VERSION,
    /** The RDMAP opcode is unknown or unexpected. */
    OPCODE,
    /** The DDP queue number does not fit the opcode. */
    QUEUE_NUMBER,
    /** The MSN is not the next one. */
    MSN,
    /** The tagged bit does not fit the opcode. */
    TAGGED_BIT,
    /** The message offset is not where the last segment ended. */
    OFFSET,
    /** More read requests are outstanding than the IRD. */
    IRD,
    /** A WQE makes no sense, or a CQ has overrun. */
    LOCAL;

    /** The check that the key table's refusal amounts to. */
    public static IwarpCheck of(MemoryFault fault) {
        if (!(fault.reason().cause() instanceof MemoryCause cause)) {
            return LOCAL;
        }
        return switch (cause) {
            case UNKNOWN_KEY, STALE_KEY, UNMAPPED_KEY, WRONG_KEY_KIND -> STAG;
            case WRONG_PD -> PD;
            case WRONG_QP -> QP;
            case MISSING_RIGHT, BAD_RIGHTS -> RIGHTS;
            case OUT_OF_BOUNDS, NO_SUCH_BUFFER, BAD_MAPPING -> BOUNDS;
            case KEY_IN_USE -> KEY_STATE;
            case MEMORY_QUOTA, HEAP_FULL, BUFFER_IN_USE -> LOCAL;
        };
    }
}
