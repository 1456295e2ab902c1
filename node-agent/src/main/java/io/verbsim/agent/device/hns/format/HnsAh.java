package io.verbsim.agent.device.hns.format;

import io.verbsim.agent.device.format.EncodedAh;
import io.verbsim.wire.AddressVector;
import io.verbsim.wire.Gid;
import io.verbsim.wire.PortAddress;
import io.verbsim.wire.Udp;

/**
 * An address handle, with each value as a UD WQE takes it.
 *
 * @param dscp the traffic class without its ECN bits, which on RoCEv2 are the adapter's
 */
public record HnsAh(
        Gid gid, long mac, int gidIndex, int hopLimit, int dscp, int flowLabel, int udpPort, int serviceLevel, int vlan)
        implements EncodedAh {
    static final int ECN_BITS = 2;

    private static final int NO_VLAN = 0xffff;
    private static final int FIRST_INVALID_VLAN = 0x1000;
    private static final int HOST_MASK = 0xff_ffff;

    /** A handle serves many QPs, so without a flow label the two hosts choose its UDP port. */
    public static HnsAh of(PortAddress source, AddressVector to) {
        return new HnsAh(
                to.gid(),
                to.mac,
                to.sourceGidIndex,
                to.hopLimit,
                to.trafficClass >>> ECN_BITS,
                to.flowLabel,
                Udp.entropyPort(
                        to.flowLabel, source.ipv4() & HOST_MASK, to.gid().ipv4() & HOST_MASK),
                to.serviceLevel,
                to.vlan == 0 ? NO_VLAN : to.vlan);
    }

    static boolean isVlan(int field) {
        return field < FIRST_INVALID_VLAN;
    }
}
