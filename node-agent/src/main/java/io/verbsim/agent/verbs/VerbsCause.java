package io.verbsim.agent.verbs;

import io.verbsim.runtime.incident.Cause;

/** Why a verb was refused, or a verbs object failed. */
public enum VerbsCause implements Cause {
    /** The context has no object of that kind with that number. */
    NO_SUCH_OBJECT,
    /** Another object still uses this one. */
    OBJECT_IN_USE,
    /** A count or a size is above the limit of the device or the agent. */
    LIMIT_EXCEEDED,
    /** A value is missing, or outside its range. */
    BAD_VALUE,
    /** The device does not have that type of object or that operation. */
    NOT_SUPPORTED,
    /** The QP cannot go from its state to the one asked for. */
    ILLEGAL_TRANSITION,
    /** The change of state needs an attribute that was not given. */
    MISSING_ATTRIBUTE,
    /** An attribute does not belong to that change of state, or to that type of QP. */
    FOREIGN_ATTRIBUTE,
    /** The QP is not yet in a state in which that queue takes requests. */
    POSTED_TOO_EARLY,
    /** The address is of the other link layer. */
    WRONG_LINK_LAYER,
    /** The send queue is full, and none of its requests will have a completion. */
    UNSIGNALED_QUEUE_FULL,
    /** An idle program's latest sends asked for no completion. */
    UNSIGNALED_SENDS,
    /** Sends are posted to a QP that is not in RTS. */
    NOT_READY_TO_SEND,
    /** An idle program has receives posted. */
    WAITING_FOR_MESSAGE,
    /** A CQ is armed, but holds completions for which it has already raised its event. */
    ARMED_WITH_ENTRIES,
    /** A completion found its CQ full. */
    CQ_OVERRUN,
    /** Events were not being taken, so the oldest was given up. */
    EVENTS_OVERFLOWED,
    /** The node has not joined a fabric yet. */
    NOT_JOINED
}
