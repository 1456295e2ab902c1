package io.verbsim.agent.device.cxgb3.format;

import io.verbsim.agent.device.dump.SegmentDump;
import io.verbsim.agent.memory.Access;

/** The rights of a TPT entry, a fast-register or a bind, from and to {@link Access} bits. T3 has none for atomics. */
public final class Rights {
    private static final int REMOTE_WRITE = 1;
    private static final int REMOTE_READ = 2;
    private static final int LOCAL_WRITE = 4;
    private static final int LOCAL_READ = 8;
    static final int BIND = 0x10;

    private Rights() {}

    public static int ofWindow(int access) {
        return move(access, Access.REMOTE_WRITE, REMOTE_WRITE) | move(access, Access.REMOTE_READ, REMOTE_READ);
    }

    public static int ofRegion(int access) {
        return ofWindow(access)
                | LOCAL_READ
                | move(access, Access.LOCAL_WRITE, LOCAL_WRITE)
                | move(access, Access.MW_BIND, BIND);
    }

    /** No window can be bound to a fast-register region, so the right to do so is left out. */
    static int toAccess(int rights) {
        return move(rights, REMOTE_WRITE, Access.REMOTE_WRITE)
                | move(rights, REMOTE_READ, Access.REMOTE_READ)
                | move(rights, LOCAL_WRITE, Access.LOCAL_WRITE);
    }

    static void describe(int rights, SegmentDump fields) {
        fields.flag("access", "REMOTE_WRITE", (rights & REMOTE_WRITE) != 0)
                .flag("access", "REMOTE_READ", (rights & REMOTE_READ) != 0)
                .flag("access", "LOCAL_WRITE", (rights & LOCAL_WRITE) != 0)
                .flag("access", "LOCAL_READ", (rights & LOCAL_READ) != 0)
                .flag("access", "MW_BIND", (rights & BIND) != 0);
    }

    private static int move(int bits, int from, int to) {
        return (bits & from) != 0 ? to : 0;
    }
}
