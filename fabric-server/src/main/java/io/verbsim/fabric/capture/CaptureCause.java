package io.verbsim.fabric.capture;

import io.verbsim.runtime.incident.Cause;

/** Why a capture was turned down. */
public enum CaptureCause implements Cause {
    /** The requests are out of order, a value is out of range, or a switch is given as a node. */
    BAD_CAPTURE,
    /** The fabric already runs as many captures as it may. */
    TOO_MANY_CAPTURES
}
