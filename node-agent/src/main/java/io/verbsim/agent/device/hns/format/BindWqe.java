package io.verbsim.agent.device.hns.format;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.device.format.RightsBits;
import io.verbsim.agent.memory.Access;
import io.verbsim.agent.memory.Mapping;
import io.verbsim.v1.BindMw;
import java.util.Map;

/** The bind of a memory window. It has no bit for ZERO_BASED. */
public record BindWqe(ByteBuf bytes) {
    private static final int KEY = 8;
    private static final int LENGTH = 12;
    private static final int REGION_KEY = 20;
    private static final int ADDRESS = 24;
    private static final Field TYPE_2 = Field.bit(32, 0);
    private static final Field RIGHTS = Field.bits(32, 4, 2);
    private static final RightsBits BITS =
            new RightsBits(Map.of(Access.REMOTE_ATOMIC, 1, Access.REMOTE_READ, 2, Access.REMOTE_WRITE, 4));

    public void write(BindMw request, boolean type2) {
        bytes.setIntLE(KEY, request.getRkey())
                .setLongLE(LENGTH, request.getLength())
                .setIntLE(REGION_KEY, request.getLkey())
                .setLongLE(ADDRESS, request.getAddr());
        TYPE_2.set(bytes, type2);
        RIGHTS.set(bytes, BITS.encode(request.getAccess()));
    }

    public void read(Mapping mapping) {
        mapping.key = bytes.getIntLE(KEY);
        mapping.length = bytes.getLongLE(LENGTH);
        mapping.regionKey = bytes.getIntLE(REGION_KEY);
        mapping.address = bytes.getLongLE(ADDRESS);
        mapping.type2 = TYPE_2.isSet(bytes);
        mapping.access = BITS.decode(RIGHTS.get(bytes));
    }
}
