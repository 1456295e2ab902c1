package io.verbsim.agent.transport.iwarp.tcp;

import io.verbsim.runtime.incident.Cause;

/** Why TCP dropped a segment or lost a connection. */
public enum TcpCause implements Cause {
    /** The segment belongs to no connection, and nobody listens on its port. */
    NO_CONNECTION,
    /** The peer answered the SYN with a reset. */
    CONNECTION_REFUSED,
    /** The peer reset the connection. */
    CONNECTION_RESET,
    /** The peer stopped answering. */
    TCP_TIMEOUT,
    /** The node has all the TCP connections that it may have. */
    TOO_MANY_CONNECTIONS
}
