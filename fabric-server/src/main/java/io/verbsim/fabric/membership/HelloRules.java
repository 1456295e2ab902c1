package io.verbsim.fabric.membership;

import com.google.common.base.Ascii;
import com.google.common.net.HostAndPort;
import com.google.errorprone.annotations.FormatMethod;
import io.netty.util.NetUtil;
import io.verbsim.fabric.topology.HostSpec;
import io.verbsim.fabric.topology.Names;
import io.verbsim.internal.Hello;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.PortLinkLayer;
import io.verbsim.wire.Ethernet;
import io.verbsim.wire.LinkLayer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What an agent may say of itself. */
final class HelloRules {

    private static final Pattern HOST = Pattern.compile("[A-Za-z0-9._:-]{1,253}");

    private static final int MAX_PORT = 65_535;

    private HelloRules() {}

    static void check(Hello hello) {
        if (!Names.isValid(hello.getName())) {
            throw bad("'%.80s' is not a node name, which is %s", hello.getName(), Names.RULE);
        }
        if (NetUtil.isValidIpV4Address(hello.getName())) {
            throw bad("the node name %s would be taken for an IP address", hello.getName());
        }
        if (!Names.isValid(hello.getDevice())) {
            throw bad("'%.80s' is not a device name, which is %s", hello.getDevice(), Names.RULE);
        }
        if (!hello.getLocalSocket().isEmpty() && !Names.isValid(hello.getLocalSocket())) {
            throw bad("'%.80s' is not a socket name, which is %s", hello.getLocalSocket(), Names.RULE);
        }
        boolean infiniband = hello.getLinkLayer() == PortLinkLayer.PORT_LINK_LAYER_INFINIBAND;
        if (!infiniband && hello.getLinkLayer() != PortLinkLayer.PORT_LINK_LAYER_ETHERNET) {
            throw bad("link layer %d is neither Ethernet nor InfiniBand", hello.getLinkLayerValue());
        }
        if (Integer.toUnsignedLong(hello.getVlanId()) > Ethernet.MAX_VLAN) {
            throw bad("VLAN id %d is above %d", Integer.toUnsignedLong(hello.getVlanId()), Ethernet.MAX_VLAN);
        }
        if (infiniband && hello.getVlanId() != 0) {
            throw bad("an InfiniBand port cannot have VLAN id %d, or any other", hello.getVlanId());
        }
    }

    static void checkAgainst(HostSpec host, Hello hello) {
        LinkLayer linkLayer = hello.getLinkLayer() == PortLinkLayer.PORT_LINK_LAYER_INFINIBAND
                ? LinkLayer.INFINIBAND
                : LinkLayer.ETHERNET;
        agree(host, "device", host.device(), hello.getDevice());
        agree(host, "link layer", host.linkLayer(), linkLayer);
        agree(host, "VLAN", host.vlan(), hello.getVlanId());
    }

    private static void agree(HostSpec host, String what, @Nullable Object inFile, Object ofAgent) {
        if (inFile != null && !inFile.equals(ofAgent)) {
            throw Refused.invalid(
                    MembershipCause.NOT_IN_TOPOLOGY,
                    "the fabric file gives %s the %s %s, but its agent has %s",
                    host.name(),
                    what,
                    Ascii.toLowerCase(inFile.toString()),
                    Ascii.toLowerCase(ofAgent.toString()));
        }
    }

    /** The caller's host is empty where the transport has no addresses. */
    static HostAndPort verbsAddress(Hello hello, String callerHost) {
        String host = hello.getVerbsHost().isEmpty() ? callerHost : hello.getVerbsHost();
        int port = hello.getVerbsPort();
        if (!HOST.matcher(host).matches() || port < 1 || port > MAX_PORT) {
            throw bad("host '%.80s' and port %d are not an address", host, Integer.toUnsignedLong(port));
        }
        return HostAndPort.fromParts(host, port);
    }

    @FormatMethod
    static Refused bad(String format, Object... values) {
        return Refused.invalid(MembershipCause.BAD_HELLO, format, values);
    }
}
