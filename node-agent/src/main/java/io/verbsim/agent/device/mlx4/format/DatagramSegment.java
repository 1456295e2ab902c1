package io.verbsim.agent.device.mlx4.format;

import io.verbsim.wire.AddressVector;
import io.verbsim.wire.Grh;
import io.verbsim.wire.Header;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.Mac;

/** Where a UD send goes: the address vector, and the QP there. */
public final class DatagramSegment extends Header {
    public static final int LENGTH = 48;
    public static final int PD_MASK = 0xff_ffff;

    private static final int PORT_AND_PD = 0;
    private static final int GRH_AND_PATH_BITS = 5;
    private static final int LID = 6;
    private static final int GID_INDEX = 9;
    private static final int STATIC_RATE = 10;
    private static final int HOP_LIMIT = 11;
    private static final int LEVEL_CLASS_FLOW = 12;
    private static final int GID_HIGH = 16;
    private static final int GID_LOW = 24;
    private static final int REMOTE_QP = 32;
    private static final int QKEY = 36;
    private static final int VLAN_TAG = 40;
    private static final int MAC = 42;

    private static final int PORT_SHIFT = 24;
    private static final int TAGGED = 1 << 29;
    private static final int LOOPBACK = 1 << 31;
    private static final int GRH = 0x80;
    private static final int STATIC_RATE_BIAS = 5;
    private static final int TRAFFIC_CLASS_SHIFT = 20;
    private static final int PRIORITY_SHIFT = 13;
    private static final int VLAN_MASK = 0xfff;
    private static final int QP_MASK = 0xff_ffff;

    /** Zeroes all but the port and the PD, which is the whole segment of a NOP. */
    public void clear(int port, int pd) {
        buffer.setZero(offset, LENGTH).setInt(offset + PORT_AND_PD, port << PORT_SHIFT | (pd & PD_MASK));
    }

    public void write(Mlx4Ah ah, LinkLayer link, int remoteQp, int qkey) {
        AddressVector to = ah.destination();
        clear(ah.port(), ah.pd());
        int flags = (ah.tagged() ? TAGGED : 0) | (ah.loopback() ? LOOPBACK : 0);
        buffer.setInt(offset + PORT_AND_PD, buffer.getInt(offset + PORT_AND_PD) | flags)
                .setByte(offset + GRH_AND_PATH_BITS, (to.global ? GRH : 0) | to.sourcePathBits)
                .setShort(offset + LID, to.lid)
                .setByte(offset + GID_INDEX, to.sourceGidIndex)
                .setByte(offset + STATIC_RATE, to.staticRate == 0 ? 0 : to.staticRate + STATIC_RATE_BIAS)
                .setByte(offset + HOP_LIMIT, to.hopLimit)
                .setInt(
                        offset + LEVEL_CLASS_FLOW,
                        to.serviceLevel << levelShift(link) | to.trafficClass << TRAFFIC_CLASS_SHIFT | to.flowLabel)
                .setLong(offset + GID_HIGH, to.gidHigh)
                .setLong(offset + GID_LOW, to.gidLow)
                .setInt(offset + REMOTE_QP, remoteQp)
                .setInt(offset + QKEY, qkey)
                .setShort(offset + VLAN_TAG, ah.tagged() ? to.serviceLevel << PRIORITY_SHIFT | to.vlan : 0);
        Mac.set(buffer, offset + MAC, to.mac);
    }

    /** The user driver leaves garbage in the VLAN tag and the MAC when they are not in use. */
    public void read(LinkLayer link, AddressVector to) {
        boolean ethernet = link == LinkLayer.ETHERNET;
        int grhAndPathBits = buffer.getUnsignedByte(offset + GRH_AND_PATH_BITS);
        int levelClassFlow = buffer.getInt(offset + LEVEL_CLASS_FLOW);
        boolean tagged = ethernet && (buffer.getInt(offset + PORT_AND_PD) & TAGGED) != 0;
        to.global = ethernet || (grhAndPathBits & GRH) != 0;
        to.sourcePathBits = grhAndPathBits & ~GRH;
        to.lid = ethernet ? 0 : buffer.getUnsignedShort(offset + LID);
        to.sourceGidIndex = buffer.getUnsignedByte(offset + GID_INDEX);
        to.staticRate = Math.max(0, buffer.getUnsignedByte(offset + STATIC_RATE) - STATIC_RATE_BIAS);
        to.hopLimit = buffer.getUnsignedByte(offset + HOP_LIMIT);
        to.serviceLevel = levelClassFlow >>> levelShift(link);
        to.trafficClass = (levelClassFlow >>> TRAFFIC_CLASS_SHIFT) & 0xff;
        to.flowLabel = levelClassFlow & Grh.MAX_FLOW_LABEL;
        to.gidHigh = buffer.getLong(offset + GID_HIGH);
        to.gidLow = buffer.getLong(offset + GID_LOW);
        to.vlan = tagged ? buffer.getShort(offset + VLAN_TAG) & VLAN_MASK : 0;
        to.mac = ethernet ? Mac.get(buffer, offset + MAC) : 0;
    }

    public int pd() {
        return buffer.getInt(offset + PORT_AND_PD) & PD_MASK;
    }

    public int remoteQp() {
        return buffer.getInt(offset + REMOTE_QP) & QP_MASK;
    }

    public int qkey() {
        return buffer.getInt(offset + QKEY);
    }

    /** A service level has four bits, and an Ethernet priority three. */
    private static int levelShift(LinkLayer link) {
        return Integer.SIZE - (link == LinkLayer.ETHERNET ? 3 : 4);
    }
}
