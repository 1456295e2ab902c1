package io.verbsim.fabric.forwarding;

import io.verbsim.runtime.incident.Cause;

/** Why the fabric dropped a frame. */
public enum DropCause implements Cause {
    /** The frame is too short to hold its addresses. */
    RUNT_FRAME,
    /** The frame's source address is not that of the port it came from. */
    FORGED_SOURCE,
    /** No node has the destination address. */
    UNKNOWN_DESTINATION,
    /** The destination's agent has left, or has yet to open its link. */
    DESTINATION_DOWN,
    /** One end is on Ethernet and the other on InfiniBand. */
    LINK_LAYER_MISMATCH,

    /** The link was down, or went down while the frame was on it. */
    LINK_DOWN,
    /** No links that are up lead to the destination. */
    NO_PATH,
    /** The payload is longer than the MTU of a link on the way. */
    MTU_EXCEEDED,
    /** The buffer that the fabric file gives a link was full. */
    BUFFER_OVERFLOW,
    /** What came after an XOFF did not fit the headroom that the fabric file gives the link. */
    HEADROOM_OVERFLOW,
    /** A switch's queue had been paused for too long. */
    PFC_WATCHDOG,
    /** A link with a buffer could take no more, since the fabric holds as many bytes as it may. */
    TOO_MUCH_IN_FLIGHT
}
