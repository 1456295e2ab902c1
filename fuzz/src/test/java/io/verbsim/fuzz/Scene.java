package io.verbsim.fuzz;

import io.verbsim.sdk.LinkLayer;
import io.verbsim.testkit.NodeSpec;
import io.verbsim.testkit.TestCluster;

/** Two nodes on two switches, whose links check an MTU and take time. */
enum Scene {
    ROCE("mlx4", "mlx4", LinkLayer.ETHERNET, 0),
    ROCE_ON_A_VLAN("cxgb3", "hns", LinkLayer.ETHERNET, 7),
    INFINIBAND("mlx4", "mlx4", LinkLayer.INFINIBAND, 0),
    IWARP("cxgb3", "cxgb3", LinkLayer.ETHERNET, 0);

    /** The faults make the fabric look into every frame, and flip a bit of those that no node sends by itself. */
    private static final String FABRIC = """
            version: 1
            defaults: {rate: 100Gbps, latency: 1us, mtu: 1024}
            switches: [east, west]
            hosts: [a, b]
            links: [[a, east], [east, west], [east, west], [b, west]]
            faults:
              - {action: corrupt, opcode: [UC_RDMA_WRITE_ONLY_WITH_IMMEDIATE, MASKED_FETCH_ADD]}
            """;

    final LinkLayer linkLayer;
    private final String first;
    private final String second;
    private final int vlan;

    Scene(String first, String second, LinkLayer linkLayer, int vlan) {
        this.first = first;
        this.second = second;
        this.linkLayer = linkLayer;
        this.vlan = vlan;
    }

    TestCluster start() {
        return TestCluster.builder()
                .fabric(FABRIC)
                .node(NodeSpec.of(first).linkLayer(linkLayer).vlan(vlan))
                .node(NodeSpec.of(second).linkLayer(linkLayer).vlan(vlan))
                .virtualTime(true)
                .seed(1)
                .start();
    }

    /** Whether both nodes have UC, UD and atomics. */
    boolean hasUnreliable() {
        return first.equals("mlx4");
    }
}
