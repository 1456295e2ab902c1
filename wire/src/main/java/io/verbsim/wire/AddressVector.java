package io.verbsim.wire;

/** Where a packet goes. It is mutable so that one instance can serve every datagram that an adapter decodes. */
public final class AddressVector {
    /** Whether the GID fields are in use: always on Ethernet, and on InfiniBand if packets have a GRH. */
    public boolean global;

    public long gidHigh;
    public long gidLow;
    public int sourceGidIndex;
    public int hopLimit;
    public int trafficClass;
    public int flowLabel;
    public int serviceLevel;
    public int lid;
    public int sourcePathBits;
    public int staticRate;
    public long mac;

    /** Zero for untagged frames. */
    public int vlan;

    /** The UDP source port of RoCEv2, if a driver has chosen one; otherwise zero. */
    public int udpSourcePort;

    public Gid gid() {
        return new Gid(gidHigh, gidLow);
    }

    public void gid(Gid gid) {
        global = true;
        gidHigh = gid.high();
        gidLow = gid.low();
    }
}
