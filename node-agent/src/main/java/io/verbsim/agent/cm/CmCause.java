package io.verbsim.agent.cm;

import io.verbsim.runtime.incident.Cause;

/** Why a connection was not made or not kept, a call was refused, or a MAD was dropped. */
public enum CmCause implements Cause {
    /** The node already has a listener or another id at that port. */
    PORT_IN_USE,
    /** The address to bind to is not the node's. */
    FOREIGN_ADDRESS,
    /** The node that was asked for, or this one, has its link down. */
    HOST_DOWN,
    /** The call does not fit the state of the connection, or of its QP. */
    CONNECTION_STATE,
    /** The host is on another link layer or another VLAN. */
    OTHER_NETWORK,
    /** One node speaks only iWARP, and the other none. */
    NO_COMMON_TRANSPORT,
    /** The private data fits iWARP, but the connection would be InfiniBand's. */
    PRIVATE_DATA_TOO_LONG,
    /** Nothing listens at the port. */
    NO_LISTENER,
    /** As many requests await the listener's answer as its backlog allows, so this one has to be repeated. */
    BACKLOG_FULL,
    /** The other end's application rejected the connection, or closed it before it was established. */
    REJECTED_BY_APPLICATION,
    /** A connection manager could not meet the terms of the connection, or did not know it. */
    REJECTED_BY_CM,
    /** The other end stopped waiting for the connection. */
    PEER_GAVE_UP,
    /** A request or a reply has arrived, and this end's program has not answered it. */
    WAITING_FOR_APPLICATION,
    /** The other end did not answer in time. */
    CONNECTION_TIMEOUT,
    /** A QP that had a connection turned up in a new one, as happens after a restart. */
    STALE_CONNECTION,
    /** The QP was destroyed, or moved to another state, while it was being connected. */
    QP_LOST,
    /** A datagram for QP 1 is not a message of the connection manager. */
    BAD_MAD,
    /** A message is about no known connection, or does not fit its state. */
    UNEXPECTED_MAD,
    /** Too many MADs are waiting to be sent. */
    MAD_QUEUE_FULL
}
