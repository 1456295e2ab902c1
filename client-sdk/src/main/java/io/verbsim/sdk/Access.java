package io.verbsim.sdk;

/** As {@code ibv_access_flags}. Local read is always allowed. */
public enum Access {
    LOCAL_WRITE,
    REMOTE_WRITE,
    REMOTE_READ,
    REMOTE_ATOMIC,
    MW_BIND,
    ZERO_BASED
}
