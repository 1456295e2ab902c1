package io.verbsim.fabric.relay;

import io.verbsim.runtime.incident.Cause;

/** Why the fabric could not tell which node a call is for. */
public enum RelayCause implements Cause {

    /** The context id is missing, or is not one that an agent gives out. */
    MALFORMED_CONTEXT_ID,
    /** A session's first command is not open_context. */
    SESSION_NOT_OPENED
}
