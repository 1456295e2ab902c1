package io.verbsim.agent.check;

import io.verbsim.runtime.incident.Cause;

/** What the checker can find. docs/check.md explains each. */
public enum CheckCause implements Cause {
    SOURCE_CHANGED,
    MISSING_FENCE,
    TARGETS_OVERLAP,
    TARGET_WRITTEN_EARLY,
    TARGET_READ_EARLY,
    REGION_IN_USE,
    /** It is also the code of an incident, which is recorded with or without the checker. */
    STALE_REGISTRATION,
    LKEY_AS_RKEY,
    RKEY_AS_LKEY,
    KEY_TAG_WRAPPED,
    CQ_TOO_SMALL,
    MEMLOCK_EXCEEDED,
    REQUEST_FAILED
}
