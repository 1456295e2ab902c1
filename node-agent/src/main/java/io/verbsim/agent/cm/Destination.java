package io.verbsim.agent.cm;

import io.verbsim.v1.TransportType;
import io.verbsim.wire.PortAddress;
import java.util.List;

/**
 * A node that a look-up has found.
 *
 * @param pathMtu the most payload that fits the way there
 * @param active whether its agent runs and its link is up
 * @param socketHost the real address or host name at which the sockets of its stock programs are reached
 */
public record Destination(
        String name,
        PortAddress address,
        String device,
        List<TransportType> transports,
        int pathMtu,
        boolean active,
        String socketHost) {}
