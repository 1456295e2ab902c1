package io.verbsim.agent.uverbs;

import io.verbsim.runtime.incident.Cause;

/** Why a stock program was refused. */
public enum UverbsCause implements Cause {
    /** The program is another user's, or its memory cannot be opened. */
    PROGRAM_NOT_SERVED,
    /** The command is cut short, or has no room for its response. */
    MALFORMED_COMMAND,
    /** The range is not mapped in the program with the rights that it needs. */
    NOT_IN_PROGRAM,
    /** The program has unmapped a ring or a doorbell record that is still in use. */
    RING_UNMAPPED,

    /** The program's own driver refused a call, without asking the agent. */
    REFUSED_BY_DRIVER,
    /** A CQ with a completion channel has completions, and will raise no event for them. */
    CQ_NOT_ARMED,
    /** A call that destroys an object waits until its events have been acknowledged. */
    EVENTS_NOT_ACKNOWLEDGED,
    /** The program that was last started on the node has not opened the device. */
    DEVICE_NOT_OPENED
}
