package io.verbsim.wire;

import io.netty.buffer.ByteBuf;

/** Gives a frame one of eight priorities, in the same way for a port that is about to send it and for a switch. */
public final class Priorities {
    public static final int COUNT = 8;

    /** Each priority has eight values of DSCP, so it is the top three bits of the type of service. */
    private static final int TYPE_OF_SERVICE_SHIFT = 5;

    private final Ethernet ethernet = new Ethernet();
    private final Ipv4 ip = new Ipv4();
    private final Lrh lrh = new Lrh();

    /** With {@code byVlan} an Ethernet frame goes by the priority in its VLAN tag, which is its service level, and else by its DSCP. */
    public static int of(LinkLayer layer, boolean byVlan, AddressVector path) {
        if (layer == LinkLayer.INFINIBAND) {
            return path.serviceLevel % COUNT;
        }
        return !byVlan ? path.trafficClass >>> TYPE_OF_SERVICE_SHIFT : path.vlan == 0 ? 0 : path.serviceLevel % COUNT;
    }

    /** The same for a frame. One that is too short to say has priority 0. */
    public int of(LinkLayer layer, boolean byVlan, ByteBuf frame, int offset, int length) {
        if (layer == LinkLayer.INFINIBAND) {
            lrh.wrap(frame, offset);
            return length < Lrh.LENGTH ? 0 : lrh.serviceLevel() % COUNT;
        }
        if (length < Ethernet.LENGTH + Ethernet.TAG_LENGTH + Ipv4.LENGTH) {
            return 0;
        }
        ethernet.wrap(frame, offset);
        ip.wrap(frame, offset + ethernet.length());
        return byVlan ? ethernet.priority() : ip.typeOfService() >>> TYPE_OF_SERVICE_SHIFT;
    }
}
