package io.verbsim.fabric.fault;

import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import io.verbsim.fabric.forwarding.Direction;
import io.verbsim.fabric.forwarding.Network;
import io.verbsim.fabric.forwarding.Transit;
import io.verbsim.fabric.membership.Node;
import io.verbsim.v1.FaultRule;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Picks the frames between two sets of nodes on their last link, where multicast has one receiver too. */
final class Partition implements Selector {
    private final Set<Node> side;
    private final Set<Node> otherSide;

    Partition(FaultRule rule, Network network) {
        if (rule.getSideCount() == 0) {
            throw BadRule.invalid("action", "a partition needs the nodes of one side");
        }
        side = nodes("side", rule.getSideList(), network);
        otherSide = nodes("other_side", rule.getOtherSideList(), network);
        Node onBoth = Iterables.getFirst(Sets.intersection(side, otherSide), null);
        if (onBoth != null) {
            throw BadRule.invalid("other_side", "%s cannot be on both sides of a partition", onBoth.name());
        }
        if (side.size() == network.hosts().size()) {
            throw BadRule.cannotMatch("side", "all nodes are on the one side");
        }
    }

    @Override
    public boolean matches(Direction direction, Transit frame, Packet packet) {
        Node receiver = direction.to().node();
        return receiver != null && (separates(frame.source(), receiver) || separates(receiver, frame.source()));
    }

    private boolean separates(Node one, Node other) {
        return side.contains(one) && (otherSide.isEmpty() ? !side.contains(other) : otherSide.contains(other));
    }

    private static Set<Node> nodes(String key, List<String> names, Network network) {
        Set<Node> nodes = new LinkedHashSet<>();
        for (String name : names) {
            Node node = BadRule.blaming(key, () -> network.requireStation(name)).node();
            if (node == null) {
                throw BadRule.invalid(key, "a partition is between nodes, and %s is a switch", name);
            }
            nodes.add(node);
        }
        return nodes;
    }
}
