package io.verbsim.agent.device.mlx4.format;

import io.verbsim.agent.memory.Access;

/** The rights in the first word of a fast-register or a bind segment. */
final class Rights {
    static final int LOCAL_READ = 1 << 27;

    private static final int LOCAL_WRITE = 1 << 28;
    private static final int REMOTE_READ = 1 << 29;
    private static final int REMOTE_WRITE = 1 << 30;
    private static final int REMOTE_ATOMIC = 1 << 31;

    private Rights() {}

    static int ofAccess(int access) {
        return move(access, Access.LOCAL_WRITE, LOCAL_WRITE)
                | move(access, Access.REMOTE_READ, REMOTE_READ)
                | move(access, Access.REMOTE_WRITE, REMOTE_WRITE)
                | move(access, Access.REMOTE_ATOMIC, REMOTE_ATOMIC);
    }

    static int toAccess(int rights) {
        return move(rights, LOCAL_WRITE, Access.LOCAL_WRITE)
                | move(rights, REMOTE_READ, Access.REMOTE_READ)
                | move(rights, REMOTE_WRITE, Access.REMOTE_WRITE)
                | move(rights, REMOTE_ATOMIC, Access.REMOTE_ATOMIC);
    }

    static int move(int bits, int from, int to) {
        return (bits & from) == 0 ? 0 : to;
    }
}
