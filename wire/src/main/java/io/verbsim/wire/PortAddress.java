package io.verbsim.wire;

/**
 * The addresses of a port.
 *
 * @param ipv4 on InfiniBand only the connection manager uses it, as it would an IPoIB address
 * @param lid zero on Ethernet
 * @param vlan zero for untagged frames
 */
public record PortAddress(LinkLayer linkLayer, long guid, Gid gid, int ipv4, long mac, int lid, int vlan) {
    public static PortAddress ethernet(long guid, int ipv4, int vlan) {
        return new PortAddress(LinkLayer.ETHERNET, guid, Gid.ofIpv4(ipv4), ipv4, Mac.ofIpv4(ipv4), 0, vlan);
    }

    public static PortAddress infiniband(long guid, int ipv4, int lid) {
        return new PortAddress(LinkLayer.INFINIBAND, guid, Gid.ofGuid(guid), ipv4, 0, lid, 0);
    }
}
