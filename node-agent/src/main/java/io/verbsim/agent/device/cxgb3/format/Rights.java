package io.verbsim.agent.device.cxgb3.format;

import io.verbsim.agent.device.dump.SegmentDump;
import io.verbsim.agent.device.format.RightsBits;
import io.verbsim.agent.memory.Access;
import java.util.Map;

/** The rights of a TPT entry, a fast-register or a bind, from and to {@link Access} bits. T3 has none for atomics. */
public final class Rights {
    private static final int REMOTE_WRITE = 1;
    private static final int REMOTE_READ = 2;
    private static final int LOCAL_WRITE = 4;
    private static final int LOCAL_READ = 8;
    static final int BIND = 0x10;

    private static final RightsBits BITS = new RightsBits(Map.of(
            Access.REMOTE_WRITE,
            REMOTE_WRITE,
            Access.REMOTE_READ,
            REMOTE_READ,
            Access.LOCAL_WRITE,
            LOCAL_WRITE,
            Access.MW_BIND,
            BIND));

    private Rights() {}

    public static int ofWindow(int access) {
        return BITS.encode(access & Access.REMOTE);
    }

    public static int ofRegion(int access) {
        return BITS.encode(access) | LOCAL_READ;
    }

    /** No window can be bound to a fast-register region, so the right to do so is left out. */
    static int toAccess(int rights) {
        return BITS.decode(rights & ~BIND);
    }

    static void describe(int rights, SegmentDump fields) {
        fields.flag("access", "REMOTE_WRITE", (rights & REMOTE_WRITE) != 0)
                .flag("access", "REMOTE_READ", (rights & REMOTE_READ) != 0)
                .flag("access", "LOCAL_WRITE", (rights & LOCAL_WRITE) != 0)
                .flag("access", "LOCAL_READ", (rights & LOCAL_READ) != 0)
                .flag("access", "MW_BIND", (rights & BIND) != 0);
    }
}
