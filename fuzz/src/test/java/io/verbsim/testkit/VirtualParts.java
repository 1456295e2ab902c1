package io.verbsim.testkit;

import io.verbsim.runtime.host.VirtualNetwork;

/** What the test kit does not publish of a cluster in virtual time. */
public final class VirtualParts {
    private VirtualParts() {}

    public static VirtualNetwork network(TestCluster cluster) {
        return cluster.network();
    }
}
