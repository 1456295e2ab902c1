package io.verbsim.fabric.forwarding;

import com.google.common.base.Preconditions;
import io.verbsim.fabric.topology.LinkSpec;
import java.util.List;

/** A named link of the simulated fabric, with two directions. */
public final class FabricLink {
    private final Network network;
    private final LinkSpec spec;
    private final Direction forward;
    private final Direction backward;
    private int holds;

    private int outages;

    FabricLink(Network network, Forwarder forwarder, LinkSpec spec, Station a, Station b) {
        this.network = network;
        this.spec = spec;
        forward = new Direction(forwarder, this, spec, a, b);
        backward = new Direction(forwarder, this, spec, b, a);
    }

    public String name() {
        return spec.name();
    }

    public LinkSpec spec() {
        return spec;
    }

    /** From the first end to the second. With no file, that is from the node to the switch. */
    public Direction forward() {
        return forward;
    }

    public Direction backward() {
        return backward;
    }

    public List<Direction> directions() {
        return List.of(forward, backward);
    }

    /** Whether nothing holds it down. It does not say whether an agent runs at its end. */
    public boolean isUp() {
        return holds == 0;
    }

    /** How often it has gone down, by which a frame can tell that it did so under it. */
    public int outages() {
        return outages;
    }

    /** Takes the link down until each hold is released. The frames on it are lost, and a host on it is told. */
    public void holdDown() {
        if (holds++ == 0) {
            outages++;
            forward.onLinkDown();
            backward.onLinkDown();
            network.onChanged(this);
        }
    }

    /** Undoes one {@link #holdDown}. */
    public void release() {
        Preconditions.checkState(holds > 0, "link %s is not held down", name());
        if (--holds == 0) {
            network.onChanged(this);
        }
    }

    @Override
    public String toString() {
        return name();
    }
}
