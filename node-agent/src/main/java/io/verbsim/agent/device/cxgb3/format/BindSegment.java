package io.verbsim.agent.device.cxgb3.format;

import io.verbsim.agent.device.dump.SegmentDump;
import io.verbsim.agent.memory.Access;
import io.verbsim.agent.memory.Mapping;
import io.verbsim.v1.BindMw;
import io.verbsim.wire.Header;

/** The body of a bind. */
public final class BindSegment extends Header {
    public static final int AT = 16;
    public static final int FLITS = 6;

    private static final int VA_BASED = 2;
    private static final int RIGHTS = 3;
    private static final int REGION_STAG = 4;
    private static final int WINDOW_STAG = 8;
    private static final int LENGTH = 12;
    private static final int ADDRESS = 16;
    private static final int PBL_INDEX = 24;
    private static final int PAGE_SIZE = 31;

    public void write(BindMw request, int pageSize, int pblIndex) {
        buffer.setShort(offset, 0)
                .setBoolean(offset + VA_BASED, (request.getAccess() & Access.ZERO_BASED) == 0)
                .setByte(offset + RIGHTS, Rights.ofWindow(request.getAccess()))
                .setInt(offset + REGION_STAG, request.getLkey())
                .setInt(offset + WINDOW_STAG, request.getRkey())
                .setInt(offset + LENGTH, (int) request.getLength())
                .setLong(offset + ADDRESS, request.getAddr())
                .setInt(offset + PBL_INDEX, pblIndex)
                .setByte(offset + PAGE_SIZE, pageSize);
    }

    public void describe(SegmentDump fields) {
        Mapping mapping = new Mapping();
        readInto(mapping);
        fields.bind(mapping)
                .number("pbl_index", buffer.getInt(offset + PBL_INDEX))
                .number("page_size", buffer.getUnsignedByte(offset + PAGE_SIZE));
    }

    /** The pages follow from the region and the address, so the driver's word for them is not taken. */
    public void readInto(Mapping mapping) {
        mapping.key = buffer.getInt(offset + WINDOW_STAG);
        mapping.regionKey = buffer.getInt(offset + REGION_STAG);
        mapping.length = buffer.getUnsignedInt(offset + LENGTH);
        mapping.address = buffer.getLong(offset + ADDRESS);
        mapping.access = (Rights.toAccess(buffer.getByte(offset + RIGHTS)) & Access.REMOTE)
                | (buffer.getBoolean(offset + VA_BASED) ? 0 : Access.ZERO_BASED);
    }
}
