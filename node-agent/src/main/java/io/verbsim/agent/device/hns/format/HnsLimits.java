package io.verbsim.agent.device.hns.format;

import io.verbsim.v1.DeviceAttr;
import io.verbsim.v1.QpType;
import java.util.List;
import java.util.stream.Stream;

/** The limits that the kernel driver assumes for the card. */
public final class HnsLimits {
    public static final String NAME = "hns";
    static final int MAX_SGE = 64;
    static final int MAX_INLINE = 32;
    static final int MIN_DEPTH = 64;
    public static final int MAX_FAST_REG_PAGES = 512;
    public static final int MIN_PAGE_SHIFT = 12;
    public static final int MAX_PAGE_SHIFT = 27;
    public static final int MAX_SERVICE_LEVEL = 7;
    public static final int FIRST_QP_NUMBER = 8;
    static final int PORT = 1;

    private static final int MAX_WR = 32_768;
    private static final int MAX_OBJECTS = 1 << 20;
    private static final int MAX_READS = 128;

    public static final DeviceAttr ATTRIBUTES = DeviceAttr.newBuilder()
            .setDevice(NAME)
            .setName(NAME + "_0")
            .setFwVer("0.0.0")
            .setVendorId(0x19e5)
            .setVendorPartId(0xa222)
            .setHwVer(0x100)
            .setPhysPortCnt(1)
            .setMaxMrSize(-1L)
            .setPageSizeCap((2L << MAX_PAGE_SHIFT) - (1L << MIN_PAGE_SHIFT))
            .setMaxQp(4096)
            .setMaxQpWr(MAX_WR)
            .setMaxSge(MAX_SGE)
            .setMaxSgeRd(MAX_SGE)
            .setMaxCq(MAX_OBJECTS)
            .setMaxCqe(1 << 22)
            .setMaxMr(MAX_OBJECTS)
            .setMaxPd(1 << 24)
            .setMaxQpRdAtom(MAX_READS)
            .setMaxQpInitRdAtom(MAX_READS)
            .setMaxFastRegPageListLen(MAX_FAST_REG_PAGES)
            .setMaxPkeys(1)
            .setMaxMsgSz(1 << 31)
            .addAllQpTypes(List.of(QpType.QP_TYPE_RC, QpType.QP_TYPE_UD))
            .addAllOperations(
                    Stream.of(WqeOpcode.values()).map(WqeOpcode::operation).toList())
            .setMaxMw(MAX_OBJECTS)
            .setMaxAh(Integer.MAX_VALUE)
            .setMaxSrq(MAX_OBJECTS)
            .setMaxSrqWr(MAX_WR)
            .setMaxSrqSge(MAX_SGE)
            .setMaxMcastGrp(8192)
            .setMaxMcastQpAttach(248)
            .build();

    private HnsLimits() {}
}
