package io.verbsim.fabric.fault;

import io.verbsim.runtime.incident.Cause;

/** Why a call about a fault was turned down, or what a fault did to a frame. */
public enum FaultCause implements Cause {
    /** A value is out of range, missing, or means nothing to the action. */
    BAD_FAULT,
    /** No frame could fit all the selectors. */
    FAULT_CANNOT_MATCH,
    FAULT_NAME_TAKEN,
    TOO_MANY_FAULTS,
    UNKNOWN_FAULT,
    FAULT_DROP,
    FAULT_PARTITION,
    FAULT_LINK_DOWN,
    FAULT_CORRUPT,
    FAULT_HOLD,
    FAULT_DELAY,
    /** The faults already keep as many bytes as they may, so the frame was dropped. */
    FAULT_OVERFLOW
}
