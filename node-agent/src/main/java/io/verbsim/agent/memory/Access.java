package io.verbsim.agent.memory;

import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.AccessFlag;

/** The rights of a key or a QP, as the bits of ibv_access_flags. */
public final class Access {
    public static final int LOCAL_READ = 0;
    public static final int LOCAL_WRITE = 1;
    public static final int REMOTE_WRITE = 2;
    public static final int REMOTE_READ = 4;
    public static final int REMOTE_ATOMIC = 8;
    public static final int MW_BIND = 16;
    public static final int ZERO_BASED = 32;
    public static final int REMOTE = REMOTE_WRITE | REMOTE_READ | REMOTE_ATOMIC;
    public static final int ALL = LOCAL_WRITE | REMOTE | MW_BIND | ZERO_BASED;

    private Access() {}

    /** Whether the rights let a peer change memory, which needs LOCAL_WRITE too. */
    static boolean modifiesRemotely(int access) {
        return (access & (REMOTE_WRITE | REMOTE_ATOMIC)) != 0;
    }

    /** The name of one right. */
    public static String name(int right) {
        return Words.name(AccessFlag.forNumber(right));
    }
}
