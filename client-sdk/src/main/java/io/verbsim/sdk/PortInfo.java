package io.verbsim.sdk;

import io.verbsim.v1.PortAttr;
import java.util.List;
import java.util.OptionalLong;

/** A port and its tables, as {@code ibv_port_attr}, at the time of the query. */
public final class PortInfo {
    /** As {@code ibv_port_state}. */
    public enum State {
        NOP,
        DOWN,
        INIT,
        ARMED,
        ACTIVE,
        UNKNOWN
    }

    private final PortAttr attr;

    PortInfo(PortAttr attr) {
        this.attr = attr;
    }

    public State state() {
        return Codes.PORT_STATE.decode(attr.getStateValue());
    }

    public LinkLayer linkLayer() {
        return Codes.LINK_LAYER.decode(attr.getLinkLayerValue());
    }

    /** In bytes of payload. */
    public int maxMtu() {
        return Values.mtuBytes(attr.getMaxMtuValue());
    }

    /** That of the port's link, in bytes of payload. */
    public int activeMtu() {
        return Values.mtuBytes(attr.getActiveMtuValue());
    }

    /** The rate of the port's link, or empty if it has no limit. */
    public OptionalLong bitsPerSecond() {
        return Topology.limit(attr.getBitsPerSecond());
    }

    public long maxMessageSize() {
        return Integer.toUnsignedLong(attr.getMaxMsgSz());
    }

    /** The GID table, each entry written as an IPv6 address, such as {@code ::ffff:10.0.0.1}. */
    public List<String> gids() {
        return attr.getGidsList();
    }

    /** The P_Key table. */
    public List<Integer> pkeys() {
        return attr.getPkeysList();
    }

    /** Zero on Ethernet. */
    public int lid() {
        return attr.getLid();
    }

    /** Zero if the port sends untagged frames. */
    public int vlan() {
        return attr.getVlanId();
    }

    /** The IPv4 address by which the connection manager knows the port, on either link layer. */
    public String ip() {
        return attr.getIp();
    }

    /** The way to this port, for an address handle or a QP. */
    public AddressVector address() {
        return AddressVector.of(attr.getGids(0), lid());
    }

    @Override
    public String toString() {
        return Values.text(attr);
    }
}
