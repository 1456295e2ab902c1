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

    public String firmwareVersion() {
        return attr.getFwVer();
    }

    public long nodeGuid() {
        return attr.getNodeGuid();
    }

    public int vendorId() {
        return attr.getVendorId();
    }

    public int vendorPartId() {
        return attr.getVendorPartId();
    }

    public int hardwareVersion() {
        return attr.getHwVer();
    }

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

    public int maxQp() {
        return attr.getMaxQp();
    }

    public int maxQpWr() {
        return attr.getMaxQpWr();
    }

    public int maxSge() {
        return attr.getMaxSge();
    }

    public int maxReadSge() {
        return attr.getMaxSgeRd();
    }

    public int maxCq() {
        return attr.getMaxCq();
    }

    public int maxCqe() {
        return attr.getMaxCqe();
    }

    public int maxMr() {
        return attr.getMaxMr();
    }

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

    public int maxFastRegisterPages() {
        return attr.getMaxFastRegPageListLen();
    }

    public int maxPkeys() {
        return attr.getMaxPkeys();
    }

    public int localCaAckDelay() {
        return attr.getLocalCaAckDelay();
    }

    public int maxMw() {
        return attr.getMaxMw();
    }

    public int maxAh() {
        return attr.getMaxAh();
    }

    public int maxSrq() {
        return attr.getMaxSrq();
    }

    public int maxSrqWr() {
        return attr.getMaxSrqWr();
    }

    public int maxSrqSge() {
        return attr.getMaxSrqSge();
    }

    public int maxMulticastGroups() {
        return attr.getMaxMcastGrp();
    }

    /** How many QPs can be attached to one group. */
    public int maxMulticastQpAttach() {
        return attr.getMaxMcastQpAttach();
    }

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
