package io.verbsim.agent.cm;

import io.netty.util.NetUtil;
import io.verbsim.v1.CmParam;
import io.verbsim.wire.PortAddress;

/**
 * What is known of the other end of a connection.
 *
 * @param qpNumber zero until it has said
 * @param param what it has sent, from this end's point of view
 */
record Peer(PortAddress address, int port, int qpNumber, CmParam param) {
    String ip() {
        return NetUtil.intToIpAddress(address.ipv4());
    }

    @Override
    public String toString() {
        return ip() + ":" + port;
    }
}
