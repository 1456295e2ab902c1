package io.verbsim.agent.rpc;

import io.verbsim.runtime.incident.Cause;

/** Why a call was refused before it reached a verb. */
public enum RpcCause implements Cause {
    /** No context has that id: it was closed, its lease ran out, or its agent was restarted. */
    NO_SUCH_CONTEXT,
    /** The agent is another node than the one named. */
    WRONG_NODE,
    /** The command is empty, unknown to this agent, or out of place in its session. */
    BAD_COMMAND,
    /** The context has as many calls waiting as it may have. */
    TOO_MANY_WAITS,
    /** The agent failed to carry out the call. This is a bug; its log has more. */
    INTERNAL_ERROR
}
