package io.verbsim.runtime.call;

import io.verbsim.runtime.incident.Cause;

/** Why a server refused or ended a call before its service saw it. */
public enum CallCause implements Cause {
    /** The request is not a valid Protobuf message, or the call had none. */
    MALFORMED_REQUEST,
    /** The request has so many parts that it would take too much memory to parse. */
    REQUEST_TOO_COMPLEX,
    /** The server, or this connection, has as many calls open as it may. */
    TOO_MANY_CALLS,
    /** The server has as many clients connected as it may. */
    TOO_MANY_CLIENTS,
    /** The client did not read its stream, and the server needed the memory. */
    CLIENT_NOT_READING
}
