package io.verbsim.agent.hosted;

import io.verbsim.agent.device.Device;
import io.verbsim.agent.verbs.Node;

/** A node with the Java drivers of its device. */
public record HostedNode(Node verbs, Device device) {
    public HostedContext open(HostedContext.Listener listener) {
        return new HostedContext(verbs, device.driver(), listener);
    }

    /** Opens the context of QP 1, which takes nothing from the clients' limits. Its owner closes it. */
    public HostedContext openGsi(HostedContext.Listener listener) {
        Device management = device.forManagement();
        return new HostedContext(verbs.forManagement(management.adapter()), management.driver(), listener);
    }
}
