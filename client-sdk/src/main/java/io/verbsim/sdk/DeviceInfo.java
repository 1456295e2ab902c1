package io.verbsim.sdk;

import io.verbsim.v1.DeviceAttr;
import java.util.Set;

/** What a device is and can do, as {@code ibv_device_attr}. A device that lacks a kind of object reports 0 for it. */
public final class DeviceInfo {
    private final DeviceAttr attr;

    DeviceInfo(DeviceAttr attr) {
        this.attr = attr;
    }

    /** The emulated device, such as {@code mlx4}. */
    public String device() {
        return attr.getDevice();
    }

    /** The name that libibverbs would show, such as {@code mlx4_0}. */
    public String name() {
        return attr.getName();
    }

    /** As {@code fw_ver}. */
    public String firmwareVersion() {
        return attr.getFwVer();
    }

    /** As {@code node_guid}. */
    public long nodeGuid() {
        return attr.getNodeGuid();
    }

    /** As {@code vendor_id}. */
    public int vendorId() {
        return attr.getVendorId();
    }

    /** As {@code vendor_part_id}. */
    public int vendorPartId() {
        return attr.getVendorPartId();
    }

    /** As {@code hw_ver}. */
    public int hardwareVersion() {
        return attr.getHwVer();
    }

    /** As {@code phys_port_cnt}. */
    public int portCount() {
        return attr.getPhysPortCnt();
    }

    /** Unsigned. */
    public long maxMrSize() {
        return attr.getMaxMrSize();
    }

    /** Bit n is set if a fast-register may use pages of 2<sup>n</sup> bytes. */
    public long pageSizeCap() {
        return attr.getPageSizeCap();
    }

    /** As {@code max_qp}. */
    public int maxQp() {
        return attr.getMaxQp();
    }

    /** As {@code max_qp_wr}. */
    public int maxQpWr() {
        return attr.getMaxQpWr();
    }

    /** As {@code max_sge}. */
    public int maxSge() {
        return attr.getMaxSge();
    }

    /** As {@code max_sge_rd}. */
    public int maxReadSge() {
        return attr.getMaxSgeRd();
    }

    /** As {@code max_cq}. */
    public int maxCq() {
        return attr.getMaxCq();
    }

    /** As {@code max_cqe}. */
    public int maxCqe() {
        return attr.getMaxCqe();
    }

    /** As {@code max_mr}. */
    public int maxMr() {
        return attr.getMaxMr();
    }

    /** As {@code max_pd}. */
    public int maxPd() {
        return attr.getMaxPd();
    }

    /** How many reads and atomics a QP can serve at once. */
    public int maxQpRdAtomic() {
        return attr.getMaxQpRdAtom();
    }

    /** How many reads and atomics a QP can have outstanding. */
    public int maxQpInitRdAtomic() {
        return attr.getMaxQpInitRdAtom();
    }

    /** The most pages that {@link ProtectionDomain#allocFastRegion} takes. */
    public int maxFastRegisterPages() {
        return attr.getMaxFastRegPageListLen();
    }

    /** As {@code max_pkeys}. */
    public int maxPkeys() {
        return attr.getMaxPkeys();
    }

    /** As {@code local_ca_ack_delay}. */
    public int localCaAckDelay() {
        return attr.getLocalCaAckDelay();
    }

    /** As {@code max_mw}. */
    public int maxMw() {
        return attr.getMaxMw();
    }

    /** As {@code max_ah}. */
    public int maxAh() {
        return attr.getMaxAh();
    }

    /** As {@code max_srq}. */
    public int maxSrq() {
        return attr.getMaxSrq();
    }

    /** As {@code max_srq_wr}. */
    public int maxSrqWr() {
        return attr.getMaxSrqWr();
    }

    /** As {@code max_srq_sge}. */
    public int maxSrqSge() {
        return attr.getMaxSrqSge();
    }

    /** As {@code max_mcast_grp}. */
    public int maxMulticastGroups() {
        return attr.getMaxMcastGrp();
    }

    /** How many QPs can be attached to one group. */
    public int maxMulticastQpAttach() {
        return attr.getMaxMcastQpAttach();
    }

    /** The most bytes that one request moves. */
    public long maxMessageSize() {
        return Integer.toUnsignedLong(attr.getMaxMsgSz());
    }

    /** The types of QP that it has. */
    public Set<QueuePair.Type> qpTypes() {
        return Codes.QP_TYPE.decodeAll(attr.getQpTypesValueList());
    }

    /** The operations that it has. These take the place of {@code atomic_cap} and the capability flags. */
    public Set<Operation> operations() {
        return Codes.OPERATION.decodeAll(attr.getOperationsValueList());
    }

    /** Whether QPs have the states SQD and SQE. Without SQE, a failed send moves any QP to ERR. */
    public boolean hasSqd() {
        return attr.getHasSqd();
    }

    /** The transports that it runs. The connection manager uses iWARP if both nodes have it. */
    public Set<TransportType> transports() {
        return Codes.TRANSPORT.decodeAll(attr.getTransportsValueList());
    }

    @Override
    public String toString() {
        return Values.text(attr);
    }
}
