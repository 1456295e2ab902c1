package io.verbsim.agent.device.format;

import io.verbsim.runtime.incident.Cause;

/** Why a driver refused a call, or an adapter a WQE. */
public enum DeviceCause implements Cause {
    /** The device cannot make a queue that deep, or WQEs that large. */
    QUEUE_TOO_LARGE,
    /** The CQ holds more completions than the size that it is to have. */
    CQ_RESIZE_TOO_SMALL,
    /** Every slot of the send queue is taken, and only polling a completion frees any. */
    SEND_QUEUE_FULL,
    /** Every slot of the receive queue or SRQ is taken, and only polling a completion frees one. */
    RECEIVE_QUEUE_FULL,
    /** A receive was posted to a QP that takes its receives from an SRQ. */
    NO_RECEIVE_QUEUE,
    /** The request has more SGEs than its WQE has room for. */
    TOO_MANY_SGES,
    /** An SGE is longer than a WQE can express. */
    SGE_TOO_LONG,
    /** The inline data is longer than the QP was granted. */
    INLINE_TOO_LONG,
    /** A fast-register lists more pages than the device takes. */
    PAGE_LIST_TOO_LONG,
    /** The device does not have the operation, or not on this type of QP. */
    UNSUPPORTED_OPERATION,
    /** The operation is not among those that the QP was created for. */
    UNDECLARED_OPERATION,
    /** The request has a send flag that the device does not take. */
    UNSUPPORTED_SEND_FLAG,
    /** A WQE has no way to express the request's page size, service level or atomic result. */
    UNENCODABLE_REQUEST,
    /** No MAC address follows from the destination GID. */
    UNRESOLVABLE_GID,
    /** The address handle of a send belongs to another PD than its QP. */
    FOREIGN_ADDRESS_HANDLE,
    /** The QP's iWARP connection has ended, so it takes no requests. */
    CONNECTION_ENDED,
    /** iWARP does not let the application move the QP from its state to the one asked for. */
    ILLEGAL_IWARP_MOVE,
    /** A CQE has an opcode or a QP number that the driver does not know. */
    MALFORMED_CQE,
    /** The adapter cannot carry out the WQE as it was written. */
    MALFORMED_WQE
}
