package io.verbsim.fabric.forwarding;

import com.google.common.base.Preconditions;
import io.verbsim.fabric.topology.LinkSpec;
import java.util.ArrayList;
import java.util.List;

/** A named link of the simulated fabric, with two directions. */
public final class FabricLink {
    private final Network network;
    private final LinkSpec spec;
    private final Direction forward;
    private final Direction backward;
    /** The names of the faults that hold it down. */
    private final List<String> holders = new ArrayList<>();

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
        return holders.isEmpty();
    }

    /** Empty while it is up. */
    String whyDown() {
        return isUp() ? "" : "fault '" + holders.get(0) + "' holds link " + this + " down";
    }

    /** How often it has gone down, by which a frame can tell that it did so under it. */
    public int outages() {
        return forward.outages;
    }

    /** Takes the link down until each hold is released. The frames on it are lost, and a host on it is told. */
    public void holdDown(String fault) {
        holders.add(fault);
        if (holders.size() == 1) {
            for (Direction direction : directions()) {
                direction.up = false;
                direction.outages++;
                direction.latestOutage = ++direction.forwarder.outages;
            }
            forward.onLinkDown();
            backward.onLinkDown();
            network.onChanged(this);
        }
    }

    /** Undoes one {@link #holdDown}. */
    public void release(String fault) {
        Preconditions.checkState(holders.remove(fault), "link %s is not held down", name());
        if (isUp()) {
            forward.up = backward.up = true;
            network.onChanged(this);
        }
    }

    @Override
    public String toString() {
        return name();
    }
}
