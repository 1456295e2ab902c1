package io.verbsim.agent.rpc;

import com.google.common.net.InetAddresses;
import io.verbsim.internal.ResolveResponse;
import io.verbsim.v1.IbPortState;
import io.verbsim.v1.Member;
import io.verbsim.v1.PortLinkLayer;
import io.verbsim.v1.TransportType;
import io.verbsim.wire.PortAddress;
import java.util.List;

/**
 * A node as the fabric knows it.
 *
 * @param up whether its link is up; the fabric remembers a node that has left
 * @param pathMtu the most payload that fits the way there
 */
public record RemoteNode(
        String name, String device, List<TransportType> transports, PortAddress address, boolean up, int pathMtu) {
    static RemoteNode of(ResolveResponse answer) {
        Member member = answer.getNode();
        int ipv4 = InetAddresses.coerceToInteger(InetAddresses.forString(member.getIp()));
        PortAddress address = member.getLinkLayer() == PortLinkLayer.PORT_LINK_LAYER_INFINIBAND
                ? PortAddress.infiniband(member.getGuid(), ipv4, member.getLid())
                : PortAddress.ethernet(member.getGuid(), ipv4, member.getVlanId());
        return new RemoteNode(
                member.getName(),
                member.getDevice(),
                member.getTransportsList(),
                address,
                member.getState() == IbPortState.IB_PORT_STATE_ACTIVE,
                answer.getPathMtu());
    }
}
