package io.verbsim.agent.verbs;

import io.verbsim.agent.memory.HeapShare;
import io.verbsim.v1.DeviceAttr;

/**
 * What each object takes of the JVM's heap, in bytes: the most that it was measured to take on any device with its Java
 * driver, and some room for what it gathers in use.
 */
public final class HeapCost {
    public static final int CONTEXT = 16 << 10;
    public static final int BUFFER = 400;

    /** A buffer keeps an object for each 64 KiB that has been written. */
    public static final int BUFFER_BYTES_PER_BYTE = 512;

    /** A completion that waits for room in its CQ, or an event that waits for its client. */
    public static final int NOTICE = 160;

    /** An rdma_cm_id of a stock program, with its handshake and a few events. */
    public static final int CM_ID = 4000;

    static final int PD = 600;
    static final int KEY = 400;
    static final int CQ = 1800;
    static final int SRQ = 1000;
    static final int QP = 6000;
    static final int AH = 500;
    static final int ATTACHMENT = 400;
    static final int SEND_SLOT = 32;
    static final int RECEIVE_SLOT = 16;

    private HeapCost() {}

    /** Lowers the device's counts to what the heap holds. */
    static DeviceAttr.Builder fit(DeviceAttr.Builder device, HeapShare.Budget heap) {
        return device.setMaxPd(Math.min(device.getMaxPd(), heap.fits(PD)))
                .setMaxMr(Math.min(device.getMaxMr(), heap.fits(KEY)))
                .setMaxMw(Math.min(device.getMaxMw(), heap.fits(KEY)))
                .setMaxCq(Math.min(device.getMaxCq(), heap.fits(CQ)))
                .setMaxSrq(Math.min(device.getMaxSrq(), heap.fits(SRQ + RECEIVE_SLOT)))
                .setMaxQp(Math.min(device.getMaxQp(), heap.fits(QP + SEND_SLOT + RECEIVE_SLOT)))
                .setMaxAh(Math.min(device.getMaxAh(), heap.fits(AH)));
    }

    /** A depth past the limit counts as the limit, so that it is refused as such and not for lack of heap. */
    static long slots(int asked, int limit, int bytesEach) {
        return Math.min(Integer.toUnsignedLong(asked), limit) * bytesEach;
    }
}
