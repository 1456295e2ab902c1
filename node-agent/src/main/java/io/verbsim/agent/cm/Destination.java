package io.verbsim.agent.cm;

import io.verbsim.v1.TransportType;
import io.verbsim.wire.PortAddress;
import java.util.List;

/** A node that a connect has found, and the most payload that fits the way there. */
public record Destination(PortAddress address, String device, List<TransportType> transports, int pathMtu) {}
