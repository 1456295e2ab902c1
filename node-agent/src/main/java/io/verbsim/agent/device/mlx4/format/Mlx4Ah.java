package io.verbsim.agent.device.mlx4.format;

import io.verbsim.agent.device.format.DeviceCause;
import io.verbsim.agent.device.format.EncodedAh;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.wire.AddressVector;
import io.verbsim.wire.Gid;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.Lrh;
import io.verbsim.wire.Mac;
import io.verbsim.wire.PortAddress;

/**
 * An address handle: a private copy of the destination, with the link's own address resolved.
 *
 * @param tagged whether Ethernet frames get a VLAN tag
 * @param loopback whether the port's own QPs get a copy, as they do of a multicast
 */
public record Mlx4Ah(int port, int pd, AddressVector destination, boolean tagged, boolean loopback)
        implements EncodedAh {
    private static final int FIRST_INVALID_VLAN = 0x1000;
    private static final long IPV6_MULTICAST_MAC = 0x3333L << Integer.SIZE;
    private static final long UNIVERSAL_LOCAL_BIT = 2L << 40;

    public static Mlx4Ah resolve(PortAddress source, Mlx4Config config, int pd, AddressVector asked) {
        AddressVector to = new AddressVector();
        to.staticRate = asked.staticRate;
        if (asked.global) {
            to.gid(asked.gid());
            to.sourceGidIndex = asked.sourceGidIndex;
            to.hopLimit = asked.hopLimit;
            to.trafficClass = asked.trafficClass;
            to.flowLabel = asked.flowLabel;
        }
        if (source.linkLayer() == LinkLayer.INFINIBAND) {
            to.serviceLevel = asked.serviceLevel;
            to.lid = asked.lid;
            to.sourcePathBits = asked.sourcePathBits;
            return new Mlx4Ah(config.port(), pd, to, false, false);
        }
        to.serviceLevel = asked.serviceLevel & 7;
        boolean multicast = to.gid().isMulticast();
        to.lid = multicast ? Lrh.FIRST_MULTICAST_LID : 0;
        boolean tagged = config.ipBasedGids() ? resolveIpBased(source, to) : resolveMacBased(source, to);
        return new Mlx4Ah(config.port(), pd, to, tagged, multicast);
    }

    /** Fills in the MAC and the VLAN, and returns whether there is a VLAN. */
    private static boolean resolveIpBased(PortAddress source, AddressVector to) {
        Gid gid = to.gid();
        if (!gid.isIpv4()) {
            throw Refused.invalid(
                    DeviceCause.UNRESOLVABLE_GID, "GID %s is not an IPv4 address, which this RoCEv2 port needs", gid);
        }
        to.mac = Mac.ofIpv4(gid.ipv4());
        to.vlan = source.vlan();
        return to.vlan != 0;
    }

    /** A link-local GID is the MAC in EUI-64 form, with the VLAN in place of the filler ff:fe. */
    private static boolean resolveMacBased(PortAddress source, AddressVector to) {
        Gid gid = to.gid();
        long withVlan;
        if (gid.high() == Gid.LINK_LOCAL_PREFIX) {
            to.mac = ((gid.low() >>> 40) << 24 | (gid.low() & 0xff_ffff)) ^ UNIVERSAL_LOCAL_BIT;
            withVlan = gid.low();
        } else if (gid.isMulticast() && !gid.isIpv4()) {
            to.mac = IPV6_MULTICAST_MAC | (gid.low() & 0xffff_ffffL);
            withVlan = source.gid().low();
        } else {
            throw Refused.invalid(
                    DeviceCause.UNRESOLVABLE_GID, "GID %s is neither link-local nor multicast, so it has no MAC", gid);
        }
        int vlan = (int) (withVlan >>> 24) & 0xffff;
        boolean tagged = vlan < FIRST_INVALID_VLAN;
        to.vlan = tagged ? vlan : 0;
        return tagged;
    }
}
