package io.verbsim.agent.device.mlx4.format;

import io.verbsim.agent.memory.Mapping;
import io.verbsim.v1.FastReg;
import io.verbsim.wire.Header;

/** A fast-register. Its pages are in a {@link PageList} elsewhere. */
public final class FastRegisterSegment extends Header {
    public static final int LENGTH = 48;

    private static final int RIGHTS = 0;
    private static final int KEY = 4;
    private static final int PAGE_LIST = 8;
    private static final int IOVA = 16;
    private static final int REGION_LENGTH = 24;
    private static final int PAGE_SHIFT = 36;

    public void write(FastReg request, long pageList) {
        buffer.setZero(offset, LENGTH)
                .setInt(offset + RIGHTS, Rights.LOCAL_READ | Rights.ofAccess(request.getAccess()))
                .setInt(offset + KEY, request.getKey())
                .setLong(offset + PAGE_LIST, pageList)
                .setLong(offset + IOVA, request.getIova())
                .setLong(offset + REGION_LENGTH, request.getLength())
                .setInt(offset + PAGE_SHIFT, request.getPageShift());
    }

    /** Reads all but the pages. */
    public void read(Mapping mapping) {
        mapping.access = Rights.toAccess(buffer.getInt(offset + RIGHTS));
        mapping.key = buffer.getInt(offset + KEY);
        mapping.address = buffer.getLong(offset + IOVA);
        mapping.length = buffer.getLong(offset + REGION_LENGTH);
        mapping.pageShift = buffer.getInt(offset + PAGE_SHIFT);
    }

    public long pageList() {
        return buffer.getLong(offset + PAGE_LIST);
    }
}
