package io.verbsim.wire;

/** Numbers the places that a port can send to, in the same way for the port and for the fabric's flow control. */
public final class Destinations {
    /** Every group, since each port gets a copy of all multicast. */
    public static final int MULTICAST = 0;

    private Destinations() {}

    public static int of(PortAddress port) {
        return port.linkLayer() == LinkLayer.ETHERNET ? port.ipv4() : port.lid();
    }

    public static int of(LinkLayer linkLayer, AddressVector path) {
        if (linkLayer == LinkLayer.ETHERNET) {
            return Mac.isMulticast(path.mac) ? MULTICAST : (int) path.mac;
        }
        return Lrh.isMulticast(path.lid) ? MULTICAST : path.lid;
    }
}
