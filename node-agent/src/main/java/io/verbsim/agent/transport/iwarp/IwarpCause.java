package io.verbsim.agent.transport.iwarp;

import io.verbsim.runtime.incident.Cause;

/** Why an iWARP connection could not start, or ended. */
public enum IwarpCause implements Cause {
    /** The peer's first bytes are not an MPA request or reply that this end can agree to. */
    BAD_MPA_FRAME,
    /** An FPDU has a wrong CRC, though TCP's checksum held. */
    BAD_FPDU_CRC,
    /** A DDP segment has a version, an opcode, a queue, an MSN, an offset or a length that it cannot have. */
    BAD_DDP_SEGMENT,
    /** The peer sent a TERMINATE. */
    TERMINATED_BY_PEER,
    /** An application closed the connection. */
    CONNECTION_CLOSED,
    /** The application ended the connection by moving or destroying its QP. */
    CONNECTION_ABORTED
}
