package io.verbsim.agent.cm;

import io.netty.util.NetUtil;
import io.verbsim.wire.PortAddress;

/**
 * What is known of the other end of a connection.
 *
 * @param qpNumber zero until its REQ or REP has arrived, and always on iWARP
 * @param params what it has sent, with the two depths swapped to this end's point of view
 */
public record Peer(PortAddress address, int port, int qpNumber, boolean usesSrq, CmParams params) {
    Peer(PortAddress address, int port, int qpNumber, CmParams params) {
        this(address, port, qpNumber, false, params);
    }

    public Route route() {
        return Route.of(address.linkLayer(), address.gid().toString(), address.lid());
    }

    public String ip() {
        return NetUtil.intToIpAddress(address.ipv4());
    }

    @Override
    public String toString() {
        return ip() + ":" + port;
    }
}
