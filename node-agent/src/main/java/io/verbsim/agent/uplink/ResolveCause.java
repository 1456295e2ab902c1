package io.verbsim.agent.uplink;

import io.verbsim.runtime.incident.Cause;

/** Why a host could not be looked up. */
public enum ResolveCause implements Cause {
    /** No node has that name or address. */
    UNKNOWN_HOST,
    /** The fabric is away, or did not answer in time. */
    FABRIC_UNREACHABLE
}
