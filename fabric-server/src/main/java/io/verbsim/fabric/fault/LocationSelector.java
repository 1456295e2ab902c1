package io.verbsim.fabric.fault;

import io.verbsim.fabric.forwarding.Direction;
import io.verbsim.fabric.forwarding.FabricLink;
import io.verbsim.fabric.forwarding.Network;
import io.verbsim.fabric.forwarding.Station;
import io.verbsim.fabric.forwarding.Transit;
import io.verbsim.fabric.membership.Node;
import io.verbsim.v1.FaultRule;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Picks frames by link, node and direction. A rule that names no link is given places of which each frame passes one,
 * so that it is judged once and not on every hop.
 */
final class LocationSelector implements Selector {
    final @Nullable Node node;
    final @Nullable Node sender;
    final @Nullable Node receiver;

    /** Null for the first link of every frame, also of nodes that join later. */
    private final @Nullable Set<Direction> places;

    private final boolean onBothLinksOfNode;

    LocationSelector(FaultRule rule, Network network) {
        FabricLink link =
                rule.getLink().isEmpty() ? null : BadRule.blaming("link", () -> network.requireLink(rule.getLink()));
        Station at = station("node", rule.getNode(), network);
        Station from = station("from", rule.getFrom(), network);
        Station to = station("to", rule.getTo(), network);
        node = at == null ? null : at.node();
        sender = from == null ? null : from.node();
        receiver = to == null ? null : to.node();
        if (node != null && sender != null && receiver != null && !node.equals(sender) && !node.equals(receiver)) {
            throw BadRule.cannotMatch(
                    "node", "frames from %s to %s do not pass %s", rule.getFrom(), rule.getTo(), node.name());
        }
        List<Direction> candidates = link != null ? link.directions() : candidates(at, from, to);
        places = candidates == null ? null : narrow(candidates, at, from, to);
        if (places != null && places.isEmpty()) {
            throw link != null
                    ? BadRule.cannotMatch("link", "link %s carries none that the other selectors ask for", link)
                    : BadRule.cannotMatch("to", "no link carries frames that way");
        }
        onBothLinksOfNode = link == null && node != null && from == null && to == null;
    }

    @Override
    public boolean matches(Direction direction, Transit frame, Packet packet) {
        if (places == null ? !direction.from().isHost() : !places.contains(direction)) {
            return false;
        }
        boolean nodeSentIt = frame.source().equals(node);
        if (onBothLinksOfNode && nodeSentIt) {
            // What a node sends to itself passes both.
            return direction.from().isHost();
        }
        return (sender == null || frame.source().equals(sender))
                && (receiver == null || reaches(receiver, direction, packet))
                && (node == null || nodeSentIt || reaches(node, direction, packet));
    }

    static boolean reaches(Node node, Direction direction, Packet packet) {
        return node.equals(direction.to().node()) || packet.isFor(node);
    }

    private static @Nullable Station station(String key, String name, Network network) {
        return name.isEmpty() ? null : BadRule.blaming(key, () -> network.requireStation(name));
    }

    private static @Nullable List<Direction> candidates(
            @Nullable Station at, @Nullable Station from, @Nullable Station to) {
        if (from != null && !from.isHost()) {
            return from.exits();
        }
        Station entered = to != null && !to.isHost() ? to : at != null && !at.isHost() ? at : to;
        if (entered != null) {
            return entered.exits().stream().map(Direction::reverse).toList();
        }
        if (from != null) {
            return List.of(from.uplink());
        }
        return at == null ? null : at.uplink().link().directions();
    }

    private static Set<Direction> narrow(
            List<Direction> candidates, @Nullable Station at, @Nullable Station from, @Nullable Station to) {
        return candidates.stream()
                .filter(way -> isUsed(way) && isUsed(way.reverse()))
                .filter(way -> fits(from, way.from(), way.to(), to) && fits(to, way.to(), way.from(), from))
                .filter(way -> at == null || at.isHost() || at.equals(way.from()) || at.equals(way.to()))
                .collect(Collectors.toUnmodifiableSet());
    }

    /** A host sends and receives only on its first link. */
    private static boolean isUsed(Direction way) {
        return !way.from().isHost() || way.from().uplink().equals(way);
    }

    /** A switch must be the near end. A host may be far away, but is not the far end unless it is asked to be both. */
    private static boolean fits(@Nullable Station wanted, Station near, Station far, @Nullable Station wantedFar) {
        if (wanted == null || wanted.equals(near)) {
            return true;
        }
        return wanted.isHost() && !near.isHost() && (!wanted.equals(far) || wanted.equals(wantedFar));
    }
}
