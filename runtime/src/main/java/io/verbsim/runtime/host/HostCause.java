package io.verbsim.runtime.host;

import io.verbsim.runtime.incident.Cause;

/** Why a server gave up a connection. */
public enum HostCause implements Cause {
    /** A client's machine stopped answering, so all that the client held was freed. */
    CLIENT_VANISHED
}
