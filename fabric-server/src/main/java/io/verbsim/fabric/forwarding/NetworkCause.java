package io.verbsim.fabric.forwarding;

import io.verbsim.runtime.incident.Cause;

/** Why a call that names a part of the fabric was turned down. */
public enum NetworkCause implements Cause {
    /** No node or switch has that name. */
    UNKNOWN_STATION,
    /** No link has that name, or joins those two ends. */
    UNKNOWN_LINK,
    PAUSE_STORM,
    SLOW_RECEIVER,
    CONGESTION_SPREAD,
    PFC_DEADLOCK
}
