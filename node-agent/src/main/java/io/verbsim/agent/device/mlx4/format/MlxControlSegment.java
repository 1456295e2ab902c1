package io.verbsim.agent.device.mlx4.format;

import io.verbsim.wire.Header;
import io.verbsim.wire.Lrh;

/** What QP 0 and QP 1 put in a {@link ControlSegment}, to tell the port where a ready-made packet goes. */
public final class MlxControlSegment extends Header {
    private static final int PRIORITY = 4;
    private static final int FLAGS = 8;
    private static final int DESTINATION_LID = 12;

    private static final int PRIORITY_SHIFT = 13;
    private static final int LOOPBACK = 1;
    private static final int SERVICE_LEVEL_SHIFT = 8;
    private static final int PERMISSIVE = 1 << 16;
    private static final int VL15 = 1 << 17;

    public void routeInfiniband(int lid, int serviceLevel, boolean vl15) {
        flags((vl15 ? VL15 : 0) | (lid == Lrh.PERMISSIVE_LID ? PERMISSIVE : 0) | serviceLevel << SERVICE_LEVEL_SHIFT);
        buffer.setShort(offset + DESTINATION_LID, lid);
    }

    public void routeEthernet(int priority, boolean loopback) {
        flags(loopback ? LOOPBACK : 0);
        buffer.setShort(offset + PRIORITY, priority << PRIORITY_SHIFT);
    }

    /** Of the ordinary flags, only the request for a completion stays. */
    private void flags(int value) {
        buffer.setInt(offset + FLAGS, (buffer.getInt(offset + FLAGS) & ControlSegment.SIGNALED) | value);
    }
}
