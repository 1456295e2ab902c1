package io.verbsim.agent.device.mlx4.format;

import io.verbsim.agent.memory.Access;
import io.verbsim.agent.memory.Mapping;
import io.verbsim.v1.BindMw;
import io.verbsim.wire.Header;

/** The bind of a memory window. */
public final class BindSegment extends Header {
    public static final int LENGTH = 32;

    private static final int RIGHTS = 0;
    private static final int KIND = 4;
    private static final int KEY = 8;
    private static final int REGION_KEY = 12;
    private static final int ADDRESS = 16;
    private static final int WINDOW_LENGTH = 24;

    private static final int TYPE_2 = 1 << 31;
    private static final int ZERO_BASED = 1 << 30;

    public void write(BindMw request, boolean type2) {
        int access = request.getAccess();
        buffer.setInt(offset + RIGHTS, FastRegisterSegment.BITS.encode(access & Access.REMOTE))
                .setInt(offset + KIND, (type2 ? TYPE_2 : 0) | ((access & Access.ZERO_BASED) == 0 ? 0 : ZERO_BASED))
                .setInt(offset + KEY, request.getRkey())
                .setInt(offset + REGION_KEY, request.getLkey())
                .setLong(offset + ADDRESS, request.getAddr())
                .setLong(offset + WINDOW_LENGTH, request.getLength());
    }

    public void read(Mapping mapping) {
        int kind = buffer.getInt(offset + KIND);
        mapping.access = (FastRegisterSegment.BITS.decode(buffer.getInt(offset + RIGHTS)) & Access.REMOTE)
                | ((kind & ZERO_BASED) == 0 ? 0 : Access.ZERO_BASED);
        mapping.type2 = (kind & TYPE_2) != 0;
        mapping.key = buffer.getInt(offset + KEY);
        mapping.regionKey = buffer.getInt(offset + REGION_KEY);
        mapping.address = buffer.getLong(offset + ADDRESS);
        mapping.length = buffer.getLong(offset + WINDOW_LENGTH);
    }
}
