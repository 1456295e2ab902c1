package io.verbsim.agent.device.mlx4.format;

import io.verbsim.agent.device.format.DeviceCause;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.DeviceAttr;
import io.verbsim.v1.QpType;
import java.util.List;
import java.util.stream.Stream;

/** The limits of the card, as {@code ibv_devinfo -v} and the kernel log show them. */
public final class Mlx4Limits {
    public static final String NAME = "mlx4";
    public static final int MAX_QP_WR = 16_351;
    public static final int MAX_SGE = 32;
    public static final int MAX_SGE_READ = 30;
    public static final int MAX_RING_SLOTS = 16_384;

    /** The size field of a control segment counts up to 63 units of 16 bytes. */
    public static final int MAX_WQE_BYTES = 1008;

    public static final int MAX_FAST_REG_PAGES = 511;

    /** The size of the card's key table. Here regions and windows may each have that many. */
    private static final int MAX_KEYS = 524_032;

    public static final DeviceAttr ATTRIBUTES = DeviceAttr.newBuilder()
            .setDevice(NAME)
            .setName(NAME + "_0")
            .setFwVer("2.33.5100")
            .setVendorId(0x02c9)
            .setVendorPartId(4103)
            .setPhysPortCnt(1)
            .setMaxMrSize(-1L)
            .setPageSizeCap(0xffff_fe00L)
            .setMaxQp(131_000)
            .setMaxQpWr(MAX_QP_WR)
            .setMaxSge(MAX_SGE)
            .setMaxSgeRd(MAX_SGE_READ)
            .setMaxCq(65_408)
            .setMaxCqe(4_194_303)
            .setMaxMr(MAX_KEYS)
            .setMaxPd(32_764)
            .setMaxQpRdAtom(16)
            .setMaxQpInitRdAtom(128)
            .setMaxFastRegPageListLen(MAX_FAST_REG_PAGES)
            .setMaxPkeys(128)
            .setLocalCaAckDelay(15)
            .setMaxMsgSz(1 << 30)
            .addAllQpTypes(List.of(QpType.QP_TYPE_RC, QpType.QP_TYPE_UC, QpType.QP_TYPE_UD))
            .addAllOperations(
                    Stream.of(WqeOpcode.values()).map(WqeOpcode::operation).toList())
            .setMaxMw(MAX_KEYS)
            .setMaxAh(Integer.MAX_VALUE)
            .setMaxSrq(65_472)
            .setMaxSrqWr(16_383)
            .setMaxSrqSge(31)
            .setMaxMcastGrp(8192)
            .setMaxMcastQpAttach(248)
            .setHasSqd(true)
            .build();

    private Mlx4Limits() {}

    /** Refuses a size, taken as unsigned, that is past its limit. */
    public static void require(String name, int asked, int limit) {
        if (Integer.compareUnsigned(asked, limit) > 0) {
            throw Refused.invalid(
                    DeviceCause.QUEUE_TOO_LARGE,
                    "%s is %d, and mlx4 allows at most %d",
                    name,
                    Integer.toUnsignedLong(asked),
                    limit);
        }
    }
}
