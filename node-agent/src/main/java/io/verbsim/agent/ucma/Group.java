package io.verbsim.agent.ucma;

import io.verbsim.agent.cm.Route;
import io.verbsim.agent.cm.Service;
import io.verbsim.agent.verbs.VerbsCause;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.wire.Gid;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.Lrh;
import io.verbsim.wire.PortAddress;

/** An id's membership of a multicast group. The library attaches the QP, so this only names the group. */
final class Group {
    static final int QP_NUMBER = 0xff_ffff;

    /** The first half of an IPoIB group's GID: link-local scope, a signature and the default partition. */
    private static final long IPOIB_IPV4 = 0xff12_401b_ffff_0000L;

    private static final long IPOIB_IPV6 = 0xff12_601b_ffff_0000L;
    private static final long ASSIGNED = 0xff12_a01b_ffff_0000L;
    private static final long ASSIGNED_MASK = 0xfff0_ffffL << Integer.SIZE;
    private static final int IPV4_GROUP_MASK = 0x0fff_ffff;

    final int handle;
    final Id id;
    final Route route;
    int eventsRead;

    Group(int handle, Id id, Address address, int space, PortAddress own) {
        this.handle = handle;
        this.id = id;
        if (own.linkLayer() == LinkLayer.INFINIBAND) {
            route = new Route(
                    infinibandGid(address, space, (long) own.lid() << Integer.SIZE | handle)
                            .toString(),
                    Lrh.FIRST_MULTICAST_LID);
        } else if (address.family() == Address.AF_INET && address.ip().isMulticast()) {
            route = new Route(address.ip().toString(), 0);
        } else {
            throw Refused.invalid(
                    VerbsCause.BAD_VALUE,
                    "%s is not an IPv4 multicast address, which this RoCEv2 port needs",
                    address.host());
        }
    }

    /** A wildcard asks the subnet administrator for a new group, whose GID others then give as an IPv6 address. */
    private static Gid infinibandGid(Address address, int space, long unique) {
        Gid ip = address.ip();
        int udp = space == Service.UDP ? 1 : 0;
        if (address.isAny()) {
            return new Gid(ASSIGNED, unique);
        }
        if (address.family() == Address.AF_INET) {
            return new Gid(IPOIB_IPV4 | udp, ip.ipv4() & IPV4_GROUP_MASK);
        }
        boolean assigned = (ip.high() & ASSIGNED_MASK) == (ASSIGNED & ASSIGNED_MASK);
        return assigned
                ? ip
                : new Gid(IPOIB_IPV6 | (udp == 1 ? (ip.high() & 0xff00) | udp : (char) ip.high()), ip.low());
    }
}
