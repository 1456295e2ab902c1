package io.verbsim.agent.device.hns.format;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.device.format.RightsBits;
import io.verbsim.agent.memory.Access;
import io.verbsim.agent.memory.Mapping;
import io.verbsim.v1.FastReg;
import java.util.Map;

/** A fast-register, as hip09 has it. Its pages are in a list elsewhere. */
public record FastRegisterWqe(ByteBuf bytes) {
    private static final int PAGE_LIST = 4;
    private static final int LENGTH = 12;
    private static final int KEY = 20;
    private static final int IOVA = 24;
    private static final int PAGE_COUNT = 32;
    private static final Field BLOCK_SIZE = Field.bits(36, 3, 0);
    private static final Field PAGE_SHIFT = Field.bits(36, 7, 4);
    private static final Field BLOCK_MODE = Field.bit(36, 8);
    private static final Field ZERO_BASED = Field.bit(36, 9);
    private static final Field RIGHTS = Field.bits(36, 14, 10);
    private static final RightsBits BITS = new RightsBits(Map.of(
            Access.MW_BIND,
            1,
            Access.REMOTE_ATOMIC,
            2,
            Access.REMOTE_READ,
            4,
            Access.REMOTE_WRITE,
            8,
            Access.LOCAL_WRITE,
            16));

    public void write(FastReg request, long pageList) {
        bytes.setLongLE(PAGE_LIST, pageList)
                .setLongLE(LENGTH, request.getLength())
                .setIntLE(KEY, request.getKey())
                .setLongLE(IOVA, request.getIova())
                .setIntLE(PAGE_COUNT, request.getPagesCount());
        PAGE_SHIFT.set(bytes, request.getPageShift() - HnsLimits.MIN_PAGE_SHIFT);
        RIGHTS.set(bytes, BITS.encode(request.getAccess()));
    }

    /** Reads all but the pages. */
    public void read(Mapping mapping) {
        mapping.length = bytes.getLongLE(LENGTH);
        mapping.key = bytes.getIntLE(KEY);
        mapping.address = bytes.getLongLE(IOVA);
        mapping.pageShift = PAGE_SHIFT.get(bytes) + HnsLimits.MIN_PAGE_SHIFT;
        mapping.access = BITS.decode(RIGHTS.get(bytes));
    }

    public long pageList() {
        return bytes.getLongLE(PAGE_LIST);
    }

    public long pageCount() {
        return bytes.getUnsignedIntLE(PAGE_COUNT);
    }

    /** Whether it keeps clear of the modes that no driver uses. */
    public boolean isPlain() {
        return !BLOCK_SIZE.isSet(bytes) && !BLOCK_MODE.isSet(bytes) && !ZERO_BASED.isSet(bytes);
    }
}
