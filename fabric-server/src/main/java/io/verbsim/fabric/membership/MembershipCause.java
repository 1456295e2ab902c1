package io.verbsim.fabric.membership;

import io.verbsim.runtime.incident.Cause;

/** Why the fabric turned down an agent, or a call that names a node. */
public enum MembershipCause implements Cause {
    /** An agent's name, device, link layer, VLAN or address breaks the rules. */
    BAD_HELLO,
    /** A live node already has the name. */
    NAME_TAKEN,
    /** The fabric has as many live nodes as it can hold. */
    FABRIC_FULL,
    /** The fabric file has no host of that name, or gives it another device, link layer or VLAN. */
    NOT_IN_TOPOLOGY,
    /** No node of that name has joined. */
    UNKNOWN_NODE
}
