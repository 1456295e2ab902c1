package io.verbsim.agent.device.mlx4.format;

import io.verbsim.agent.device.format.RightsBits;
import io.verbsim.agent.memory.Access;
import io.verbsim.agent.memory.Mapping;
import io.verbsim.v1.FastReg;
import io.verbsim.wire.Header;
import java.util.Map;

/** A fast-register. Its pages are in a {@link PageList} elsewhere. */
public final class FastRegisterSegment extends Header {
    public static final int LENGTH = 48;

    /** The rights in its first word, which a bind has too. */
    static final RightsBits BITS = new RightsBits(Map.of(
            Access.LOCAL_WRITE,
            1 << 28,
            Access.REMOTE_READ,
            1 << 29,
            Access.REMOTE_WRITE,
            1 << 30,
            Access.REMOTE_ATOMIC,
            1 << 31));

    private static final int LOCAL_READ = 1 << 27;
    private static final int RIGHTS = 0;
    private static final int KEY = 4;
    private static final int PAGE_LIST = 8;
    private static final int IOVA = 16;
    private static final int REGION_LENGTH = 24;
    private static final int PAGE_SHIFT = 36;

    public void write(FastReg request, long pageList) {
        buffer.setZero(offset, LENGTH)
                .setInt(offset + RIGHTS, LOCAL_READ | BITS.encode(request.getAccess()))
                .setInt(offset + KEY, request.getKey())
                .setLong(offset + PAGE_LIST, pageList)
                .setLong(offset + IOVA, request.getIova())
                .setLong(offset + REGION_LENGTH, request.getLength())
                .setInt(offset + PAGE_SHIFT, request.getPageShift());
    }

    /** Reads all but the pages. */
    public void read(Mapping mapping) {
        mapping.access = BITS.decode(buffer.getInt(offset + RIGHTS));
        mapping.key = buffer.getInt(offset + KEY);
        mapping.address = buffer.getLong(offset + IOVA);
        mapping.length = buffer.getLong(offset + REGION_LENGTH);
        mapping.pageShift = buffer.getInt(offset + PAGE_SHIFT);
    }

    public long pageList() {
        return buffer.getLong(offset + PAGE_LIST);
    }
}
