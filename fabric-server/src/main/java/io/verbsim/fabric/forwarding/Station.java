package io.verbsim.fabric.forwarding;

import io.verbsim.fabric.membership.Node;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A host or a switch. */
public final class Station {
    static final int NO_INDEX = -1;

    private final String name;
    private final @Nullable Node node;

    /** A switch's place among the switches. */
    final int index;

    /** The directions that leave it, in the order of the file. */
    final List<Direction> exits = new ArrayList<>();

    /** Those of a switch's exits that lead to other switches. */
    final List<Direction> trunks = new ArrayList<>();

    /** Null for a switch, and while a host has no agent. */
    @Nullable
    AgentLink agentLink;

    /** Null for a host. */
    final @Nullable SharedBuffer buffer;

    /** The fault that keeps a host from taking its frames as they come. */
    @Nullable
    SlowReceiver slowReceiver;

    private @Nullable Direction uplink;
    private @Nullable Direction downlink;
    private @Nullable Station edge;

    Station(String name, @Nullable Node node, int index, @Nullable SharedBuffer buffer) {
        this.buffer = buffer;
        this.name = name;
        this.node = node;
        this.index = index;
    }

    public String name() {
        return name;
    }

    public boolean isHost() {
        return node != null;
    }

    /** Null for a switch. */
    public @Nullable Node node() {
        return node;
    }

    public List<Direction> exits() {
        return Collections.unmodifiableList(exits);
    }

    public List<FabricLink> links() {
        return exits.stream().map(Direction::link).toList();
    }

    /** The direction in which a host sends. Its other links, if it has any, carry nothing. */
    public Direction uplink() {
        if (uplink == null) {
            uplink = exits.get(0);
        }
        return uplink;
    }

    /** The direction in which a host receives. */
    Direction downlink() {
        if (downlink == null) {
            downlink = uplink().reverse();
        }
        return downlink;
    }

    /** What is at the other end of a host's link. */
    Station edge() {
        if (edge == null) {
            edge = uplink().to();
        }
        return edge;
    }

    @Override
    public String toString() {
        return name;
    }
}
