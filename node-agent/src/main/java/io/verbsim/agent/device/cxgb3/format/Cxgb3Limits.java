package io.verbsim.agent.device.cxgb3.format;

import io.verbsim.agent.device.format.DeviceCause;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.DeviceAttr;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.QpType;
import java.util.stream.Stream;

/** The limits of the card. */
public final class Cxgb3Limits {
    public static final String NAME = "cxgb3";
    static final int MAX_QP_WR = 1023;
    public static final int MAX_SGE = 4;
    public static final int MAX_INLINE = 64;
    public static final int MAX_READ_DEPTH = 8;
    public static final int MAX_FAST_REG_PAGES = 24;
    public static final int MIN_PAGE_SHIFT = 12;
    public static final int MAX_PAGE_SHIFT = 27;

    /** Every length in a WQE or a TPT entry has 32 bits. */
    public static final long MAX_LENGTH = 0xffff_ffffL;

    private static final int MAX_STAGS = 32_768;

    public static final DeviceAttr ATTRIBUTES = DeviceAttr.newBuilder()
            .setDevice(NAME)
            .setName(NAME + "_0")
            .setFwVer("7.0.0")
            .setVendorId(0x1425)
            .setVendorPartId(0x30)
            .setPhysPortCnt(1)
            .setMaxMrSize(MAX_LENGTH)
            .setPageSizeCap((2L << MAX_PAGE_SHIFT) - (1L << MIN_PAGE_SHIFT))
            .setMaxQp(32_736)
            .setMaxQpWr(MAX_QP_WR)
            .setMaxSge(MAX_SGE)
            .setMaxSgeRd(1)
            .setMaxCq(32_767)
            .setMaxCqe(65_536)
            .setMaxMr(MAX_STAGS)
            .setMaxPd(32_767)
            .setMaxQpRdAtom(MAX_READ_DEPTH)
            .setMaxQpInitRdAtom(MAX_READ_DEPTH)
            .setMaxFastRegPageListLen(MAX_FAST_REG_PAGES)
            .setMaxPkeys(1)
            .setMaxMsgSz(1 << 31)
            .addQpTypes(QpType.QP_TYPE_RC)
            .addAllOperations(Stream.of(Operation.values()).map(Operation::verb).toList())
            .setMaxMw(MAX_STAGS)
            .setHasSqd(true)
            .build();

    private Cxgb3Limits() {}

    /** Refuses a value, taken as unsigned, that is past its limit. */
    public static void require(DeviceCause cause, String name, long asked, long limit) {
        if (Long.compareUnsigned(asked, limit) > 0) {
            throw Refused.invalid(
                    cause, "%s is %s, and cxgb3 allows at most %d", name, Long.toUnsignedString(asked), limit);
        }
    }

    public static Refused missing(String objects) {
        return Refused.of(
                ErrorNumber.ERROR_NUMBER_ENOSYS,
                Reason.of(DeviceCause.UNSUPPORTED_OPERATION, "cxgb3 has no %s", objects));
    }
}
