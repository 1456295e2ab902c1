package io.verbsim.agent.device.hns.format;

import io.netty.buffer.ByteBuf;
import io.verbsim.wire.AddressVector;
import io.verbsim.wire.Mac;

/** The rest of a UD send WQE, which is all address. Its data segments are in the extended SGE ring. */
public record DatagramWqe(ByteBuf bytes) {
    static final int MAX_INLINE = 8;

    /** The bytes that a short inline send has no other use for, in the order in which they take its data. */
    private static final int[] INLINE_BYTES = {6, 7, 15, 16, 17, 18, 20, 21};

    private static final Field INLINE_LENGTH = Field.bits(4, 15, 0);
    private static final Field PD = Field.bits(12, 23, 0);
    private static final Field UDP_PORT = Field.bits(20, 31, 16);
    private static final Field QKEY = Field.word(24);
    private static final Field REMOTE_QP = Field.bits(28, 23, 0);
    private static final Field VLAN = Field.bits(32, 15, 0);

    private static final Field HOP_LIMIT = Field.bits(32, 23, 16);
    private static final Field TRAFFIC_CLASS = Field.bits(32, 31, 24);
    private static final Field FLOW_LABEL = Field.bits(36, 19, 0);
    private static final Field SERVICE_LEVEL = Field.bits(36, 23, 20);
    private static final Field TAGGED = Field.bit(36, 30);
    private static final int MAC = 40;
    private static final int GID_INDEX = 46;
    private static final int GID_HIGH = 48;
    private static final int GID_LOW = 56;

    public static int offsetOfInlineByte(int index) {
        return INLINE_BYTES[index];
    }

    public void write(HnsAh ah, int pd, int remoteQp, int qkey) {
        PD.set(bytes, pd);
        UDP_PORT.set(bytes, ah.udpPort());
        QKEY.set(bytes, qkey);
        REMOTE_QP.set(bytes, remoteQp);
        VLAN.set(bytes, ah.vlan());
        HOP_LIMIT.set(bytes, ah.hopLimit());
        TRAFFIC_CLASS.set(bytes, ah.dscp());
        FLOW_LABEL.set(bytes, ah.flowLabel());
        SERVICE_LEVEL.set(bytes, ah.serviceLevel());
        TAGGED.set(bytes, HnsAh.isVlan(ah.vlan()));
        Mac.set(bytes, MAC, ah.mac());
        bytes.setByte(GID_INDEX, ah.gidIndex())
                .setLong(GID_HIGH, ah.gid().high())
                .setLong(GID_LOW, ah.gid().low());
    }

    public void read(AddressVector to) {
        to.global = true;
        to.udpSourcePort = UDP_PORT.get(bytes);
        to.vlan = TAGGED.isSet(bytes) && HnsAh.isVlan(VLAN.get(bytes)) ? VLAN.get(bytes) : 0;
        to.hopLimit = HOP_LIMIT.get(bytes);
        to.trafficClass = (TRAFFIC_CLASS.get(bytes) << HnsAh.ECN_BITS) & 0xff;
        to.flowLabel = FLOW_LABEL.get(bytes);
        to.serviceLevel = SERVICE_LEVEL.get(bytes);
        to.mac = Mac.get(bytes, MAC);
        to.sourceGidIndex = bytes.getUnsignedByte(GID_INDEX);
        to.gidHigh = bytes.getLong(GID_HIGH);
        to.gidLow = bytes.getLong(GID_LOW);
    }

    public int pd() {
        return PD.get(bytes);
    }

    public int remoteQp() {
        return REMOTE_QP.get(bytes);
    }

    public int qkey() {
        return QKEY.get(bytes);
    }

    /** What the inline bytes leave of the length. */
    public int inlineLength() {
        return INLINE_LENGTH.get(bytes);
    }

    public void inline(ByteBuf from, int length) {
        for (int index = 0; index < MAX_INLINE; index++) {
            bytes.setByte(INLINE_BYTES[index], index < length ? from.getByte(index) : 0);
        }
    }
}
