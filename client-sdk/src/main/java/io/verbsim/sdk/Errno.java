package io.verbsim.sdk;

/** The errno values that verbs return. */
public enum Errno {
    ENOENT,
    EIO,
    ENOMEM,
    EFAULT,
    EBUSY,
    ENODEV,
    EINVAL,
    ENOSYS,
    EMSGSIZE,
    EOPNOTSUPP,
    EADDRINUSE,
    UNKNOWN
}
