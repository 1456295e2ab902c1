package io.verbsim.fabric.history;

import io.verbsim.fabric.membership.Node;
import io.verbsim.v1.AhAttr;
import io.verbsim.wire.Gid;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.PortAddress;

/** Keys for one direction of a connection: two nodes, and a destination QP or a pair of TCP ports. */
public final class Channel {
    static final long NONE = -1;

    private static final int SOURCE_SHIFT = 48;
    private static final int ADDRESS_MASK = 0xffff;

    /** A node's number leaves the top bit free. */
    private static final long TCP = 1L << 63;

    private Channel() {}

    public static long toQp(Node from, Node to, int qpNumber) {
        return toQp(from.address(), address(to), qpNumber);
    }

    /** For a QP's path, which may lead to no node. */
    public static long toQp(Node from, AhAttr path, int qpNumber) {
        int to = from.address().linkLayer() == LinkLayer.INFINIBAND
                ? path.getDlid()
                : Gid.parse(path.getDgid()).map(Gid::ipv4).orElse(0);
        return toQp(from.address(), to, qpNumber);
    }

    public static long onTcp(Node from, int sourcePort, Node to, int destinationPort) {
        return onTcp(from.address(), sourcePort, address(to), destinationPort);
    }

    /** The destination is an IPv4 address or a LID. */
    static long toQp(PortAddress from, int to, int qpNumber) {
        return between(from, to) | qpNumber;
    }

    static long onTcp(PortAddress from, int sourcePort, int to, int destinationPort) {
        return TCP | between(from, to) | (long) sourcePort << Short.SIZE | destinationPort;
    }

    static boolean isTcp(long channel) {
        return (channel & TCP) != 0;
    }

    /** Whether it leads to a QP of this node. */
    static boolean endsAt(long channel, Node node) {
        return !isTcp(channel) && (channel >>> Integer.SIZE & ADDRESS_MASK) == (address(node) & ADDRESS_MASK);
    }

    static int qpNumber(long channel) {
        return (int) channel;
    }

    private static long between(PortAddress from, int to) {
        return (long) (from.ipv4() & ADDRESS_MASK) << SOURCE_SHIFT | (long) (to & ADDRESS_MASK) << Integer.SIZE;
    }

    private static int address(Node node) {
        return node.address().linkLayer() == LinkLayer.INFINIBAND
                ? node.address().lid()
                : node.address().ipv4();
    }
}
