package io.verbsim.agent.memory;

import io.verbsim.runtime.incident.Cause;

/** Why memory or a key was refused. */
public enum MemoryCause implements Cause {
    /** The allocation would pass the memory limit of the context or the node. */
    MEMORY_QUOTA,
    /** The context has used up its share of the agent's Java heap. */
    HEAP_FULL,
    /** The range is not within one buffer of the context. */
    NO_SUCH_BUFFER,
    /** A memory region still covers the buffer. */
    BUFFER_IN_USE,
    /** The key was never issued on this node. */
    UNKNOWN_KEY,
    /** The key was invalidated, replaced or destroyed, or has the wrong tag. */
    STALE_KEY,
    /** The key's region or window maps nothing yet. */
    UNMAPPED_KEY,
    /** The key belongs to another protection domain. */
    WRONG_PD,
    /** The type 2 window was bound through another QP. */
    WRONG_QP,
    /** The key lacks the right that the access needs. */
    MISSING_RIGHT,
    /** The range reaches outside what the key maps. */
    OUT_OF_BOUNDS,
    /** The key is of a kind that the operation cannot use. */
    WRONG_KEY_KIND,
    /** The region or window is still mapped, or has a window bound to it. */
    KEY_IN_USE,
    /** The rights asked for are unknown or contradict each other. */
    BAD_RIGHTS,
    /** The page list, page size, address or length of a registration is unusable. */
    BAD_MAPPING
}
