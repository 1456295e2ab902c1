package io.verbsim.agent.cm;

import io.verbsim.v1.TransportType;
import io.verbsim.wire.PortAddress;
import java.util.List;

/**
 * A node that a look-up has found.
 *
 * @param pathMtu the most payload that fits the way there
 * @param silence why it would not answer, such as a link that is down, or else empty
 * @param socketHost the real address or host name at which the sockets of its stock programs are reached
 */
public record Destination(
        String name,
        PortAddress address,
        String device,
        List<TransportType> transports,
        int pathMtu,
        String silence,
        String socketHost) {}
