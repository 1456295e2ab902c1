package io.verbsim.testkit;

import io.verbsim.sdk.LinkLayer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What one node of a {@link TestCluster} is. It is immutable: each method returns a copy. */
public final class NodeSpec {
    static final String DEFAULT_DEVICE = "mlx4";

    final String device;
    final @Nullable String name;
    final LinkLayer linkLayer;
    final int vlan;

    private NodeSpec(String device, @Nullable String name, LinkLayer linkLayer, int vlan) {
        this.device = Objects.requireNonNull(device);
        this.name = name;
        this.linkLayer = linkLayer;
        this.vlan = vlan;
    }

    /** A node with this device, such as {@code mlx4}, on Ethernet with no VLAN. */
    public static NodeSpec of(String device) {
        return new NodeSpec(device, null, LinkLayer.ETHERNET, 0);
    }

    /** By default a node is named for its place in the cluster: {@code node-a}, {@code node-b} and so on. */
    public NodeSpec name(String name) {
        return new NodeSpec(device, Objects.requireNonNull(name), linkLayer, vlan);
    }

    public NodeSpec linkLayer(LinkLayer linkLayer) {
        if (Objects.requireNonNull(linkLayer) == LinkLayer.UNKNOWN) {
            throw new IllegalArgumentException("The link layer of a node is ETHERNET or INFINIBAND.");
        }
        return new NodeSpec(device, name, linkLayer, vlan);
    }

    /** The VLAN id of an Ethernet port. Zero, the default, sends untagged frames. */
    public NodeSpec vlan(int id) {
        return new NodeSpec(device, name, linkLayer, id);
    }
}
