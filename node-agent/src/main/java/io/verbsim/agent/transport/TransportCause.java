package io.verbsim.agent.transport;

import io.verbsim.runtime.incident.Cause;

/** Why a transport failed a request, refused a packet or dropped a frame. */
public enum TransportCause implements Cause {
    /** The frame is malformed, or a checksum is wrong. */
    BAD_FRAME,
    /** The frame is addressed to another port. */
    WRONG_DESTINATION,
    /** The frame is on another VLAN than the port. */
    WRONG_VLAN,
    /** The packet's P_Key is not the port's. */
    WRONG_PKEY,
    /** The datagram's Q_Key is not the QP's. */
    WRONG_QKEY,
    /** No QP has the packet's destination number, or none is attached to its group. */
    UNKNOWN_QP,
    /** The QP is in a state that takes no packets. */
    QP_NOT_READY,
    /** The packet is for another type of QP. */
    WRONG_SERVICE,
    /** The packet comes from another port than the QP is connected to. */
    WRONG_SOURCE,
    /** The port has no link to the fabric. */
    NO_LINK,
    /** An earlier packet is missing. */
    OUT_OF_SEQUENCE,
    /** The packet repeats one that was dealt with, or answers nothing that is outstanding. */
    STALE_PACKET,
    /** A request has a PSN before the responder's rq_psn. It may be acknowledged, but is not carried out. */
    PSN_BEFORE_START,
    /** The packet's opcode cannot follow that of the one before. */
    OPCODE_SEQUENCE,
    /** The payload does not fit the path MTU or the length that the message declared. */
    BAD_PAYLOAD_LENGTH,
    /** No receive is posted. */
    NO_RECEIVE,
    /** The message is longer than the receive. */
    RECEIVE_TOO_SMALL,
    /** The responder's QP does not allow the operation. */
    QP_ACCESS,
    /** The address of an atomic is not a multiple of 8. */
    MISALIGNED_ATOMIC,
    /** More reads and atomics are outstanding than max_dest_rd_atomic. */
    TOO_MANY_READS,
    /** The QP's type does not have the operation. */
    OPERATION_NOT_FOR_QP,
    /** The responder's device does not have the operation. */
    OPERATION_NOT_FOR_DEVICE,
    /** The request is longer than a message or a datagram may be, or an atomic is not 8 bytes. */
    BAD_MESSAGE_LENGTH,
    /** The responder answered with a NAK. */
    REMOTE_NAK,
    /** A response does not fit the request that it answers. */
    BAD_RESPONSE,
    /** No acknowledgement came within the retries. */
    RETRIES_EXHAUSTED,
    /** The responder had no receive within the RNR retries. */
    RNR_RETRIES_EXHAUSTED,
    /** The request is being retried because the responder has no receive. */
    WAITING_FOR_RECEIVE,
    /** The request has not been acknowledged, and is being retried or has no timeout. */
    WAITING_FOR_ACK,
    /** The request or its answer waits in a queue of the simulator, which spends no retry. */
    WAITING_IN_QUEUE,
    /** PFC, or a lack of credits, has long kept a port from sending. */
    PAUSED,
    /** The QP was in ERR or SQE, so the request was not carried out. */
    FLUSHED
}
