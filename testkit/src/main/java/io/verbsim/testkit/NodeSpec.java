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
    final boolean strict;

    private NodeSpec(String device, @Nullable String name, LinkLayer linkLayer, int vlan, boolean strict) {
        this.device = Objects.requireNonNull(device);
        this.name = name;
        this.linkLayer = linkLayer;
        this.vlan = vlan;
        this.strict = strict;
    }

    /** A node with this device, such as {@code mlx4}, on Ethernet with no VLAN. */
    public static NodeSpec of(String device) {
        return new NodeSpec(device, null, LinkLayer.ETHERNET, 0, false);
    }

    /** By default a node is named for its place in the cluster: {@code node-a}, {@code node-b} and so on. */
    public NodeSpec name(String name) {
        return new NodeSpec(device, Objects.requireNonNull(name), linkLayer, vlan, strict);
    }

    public NodeSpec linkLayer(LinkLayer linkLayer) {
        if (Objects.requireNonNull(linkLayer) == LinkLayer.UNKNOWN) {
            throw new IllegalArgumentException("The link layer of a node is ETHERNET or INFINIBAND.");
        }
        return new NodeSpec(device, name, linkLayer, vlan, strict);
    }

    /** The VLAN id of an Ethernet port. Zero, the default, sends untagged frames. */
    public NodeSpec vlan(int id) {
        return new NodeSpec(device, name, linkLayer, id, strict);
    }

    /** Whether a device that speaks iWARP refuses RC, as the real one would. Other devices are not affected. */
    public NodeSpec strict(boolean strict) {
        return new NodeSpec(device, name, linkLayer, vlan, strict);
    }
}
