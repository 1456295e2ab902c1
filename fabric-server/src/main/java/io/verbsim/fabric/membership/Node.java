package io.verbsim.fabric.membership;

import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import io.netty.util.NetUtil;
import io.verbsim.internal.Hello;
import io.verbsim.internal.NodeStatus;
import io.verbsim.runtime.link.Link;
import io.verbsim.v1.IbPortState;
import io.verbsim.v1.Member;
import io.verbsim.v1.PortLinkLayer;
import io.verbsim.v1.TransportType;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.Mac;
import io.verbsim.wire.PortAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A name and its addresses, which outlast any one agent. */
public final class Node {
    private final String name;
    private PortAddress address;
    private String device = "";
    private List<TransportType> transports = List.of();
    private String verbsAddress = "";
    private String localSocket = "";
    private String machine = "";
    private @Nullable Agent agent;
    private @Nullable Link link;
    private boolean carrier = true;

    Node(String name, PortAddress address) {
        this.name = name;
        this.address = address;
    }

    public String name() {
        return name;
    }

    public PortAddress address() {
        return address;
    }

    /** Null once the agent has left. */
    public @Nullable Agent agent() {
        return agent;
    }

    /** The connection to its agent, or null while there is none. */
    public @Nullable Link link() {
        return link;
    }

    /** What the agent said when it last answered a Sync, or nothing if it is down or silent. */
    public NodeStatus status() {
        return agent == null || agent.silent() ? NodeStatus.getDefaultInstance() : agent.status();
    }

    /** Whether its agent is connected and its simulated link is up. */
    public boolean isActive() {
        return link != null && carrier;
    }

    /** Whether the node's simulated link is up. */
    boolean hasCarrier() {
        return carrier;
    }

    /** Records that the simulated link has gone down or come up, and tells the agent. */
    public void carrier(boolean up) {
        carrier = up;
        if (agent != null) {
            agent.tellCarrier(up);
        }
    }

    public void acknowledgeEach(boolean on) {
        if (agent != null) {
            agent.tellAcknowledging(on);
        }
    }

    /** Where the fabric reaches its agent. It is empty if that is on the fabric's own machine, or has never joined. */
    String machine() {
        return machine;
    }

    String localSocket() {
        return localSocket;
    }

    public Member toMember() {
        boolean ethernet = address.linkLayer() == LinkLayer.ETHERNET;
        return Member.newBuilder()
                .setName(name)
                .setDevice(device)
                .setState(isActive() ? IbPortState.IB_PORT_STATE_ACTIVE : IbPortState.IB_PORT_STATE_DOWN)
                .setLinkLayer(
                        ethernet ? PortLinkLayer.PORT_LINK_LAYER_ETHERNET : PortLinkLayer.PORT_LINK_LAYER_INFINIBAND)
                .setGid(address.gid().toString())
                .setIp(NetUtil.intToIpAddress(address.ipv4()))
                .setMac(ethernet ? Mac.format(address.mac()) : "")
                .setGuid(address.guid())
                .setAgentAddress(verbsAddress)
                .setLid(address.lid())
                .setVlanId(address.vlan())
                .addAllTransports(transports)
                .build();
    }

    void address(PortAddress address) {
        this.address = address;
    }

    void device(String device) {
        this.device = device;
    }

    void onJoined(Agent agent, Hello hello, HostAndPort verbsAddress) {
        this.agent = agent;
        this.device = hello.getDevice();
        this.transports = hello.getTransportsList().stream()
                .filter(type -> type != TransportType.UNRECOGNIZED)
                .distinct()
                .toList();
        this.verbsAddress = verbsAddress.toString();
        this.localSocket = hello.getLocalSocket();
        String host = verbsAddress.getHost();
        boolean loopback = host.equals("localhost")
                || (InetAddresses.isInetAddress(host)
                        && InetAddresses.forString(host).isLoopbackAddress());
        this.machine = loopback ? "" : host;
    }

    void onLinkUp(Link link) {
        this.link = link;
    }

    void onLeft() {
        agent = null;
        link = null;
    }
}
