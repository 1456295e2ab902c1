package io.verbsim.sdk;

import io.verbsim.v1.Member;
import java.util.Optional;
import java.util.Set;

/** A member of the cluster, as the fabric saw it when asked. Its addresses are those inside the simulated fabric. */
public final class Node {
    private final Member member;

    Node(Member member) {
        this.member = member;
    }

    /** What {@link Cluster#open} takes. */
    public String name() {
        return member.getName();
    }

    /** The emulated device, such as {@code mlx4}. */
    public String device() {
        return member.getDevice();
    }

    /** {@code ACTIVE} while the agent's link is up. */
    public PortInfo.State state() {
        return Codes.PORT_STATE.decode(member.getStateValue());
    }

    public LinkLayer linkLayer() {
        return Codes.LINK_LAYER.decode(member.getLinkLayerValue());
    }

    /** Written as an IPv6 address, such as {@code ::ffff:10.0.0.1}. */
    public String gid() {
        return member.getGid();
    }

    /** The IPv4 address by which the connection manager knows the node. */
    public String ip() {
        return member.getIp();
    }

    /** Empty on InfiniBand. */
    public Optional<String> mac() {
        return Values.optional(member.getMac());
    }

    public long guid() {
        return member.getGuid();
    }

    /** Zero on Ethernet. */
    public int lid() {
        return member.getLid();
    }

    /** Zero if the port sends untagged frames. */
    public int vlan() {
        return member.getVlanId();
    }

    /** As {@link DeviceInfo#transports}. */
    public Set<TransportType> transports() {
        return Codes.TRANSPORT.decodeAll(member.getTransportsValueList());
    }

    /** The way to this node, for an address handle or a QP. */
    public AddressVector address() {
        return AddressVector.of(gid(), lid());
    }

    /** The real {@code HOST:PORT} of the node's agent, as the fabric reaches it. */
    public String agentAddress() {
        return member.getAgentAddress();
    }

    @Override
    public String toString() {
        return Values.text(member);
    }
}
