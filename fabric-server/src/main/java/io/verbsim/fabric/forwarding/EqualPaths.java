package io.verbsim.fabric.forwarding;

import com.google.common.math.LongMath;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The shortest paths between two hosts, as they are now. They are counted and numbered without being listed. */
final class EqualPaths {
    private final Routes routes;
    private final Direction first;
    private final Direction last;
    private final Routes.Tree tree;

    /** For each switch on the way, how many paths lead on from it. */
    private final Map<Station, Long> onward = new HashMap<>();

    EqualPaths(Routes routes, Station from, Station to) {
        this.routes = routes;
        first = from.uplink();
        last = to.uplink().reverse();
        tree = routes.tree(last.from());
        onward.put(last.from(), 1L);
        for (Station at : tree.nearestFirst()) {
            onward.putIfAbsent(
                    at, choices(at).stream().mapToLong(this::onwardFrom).reduce(0, LongMath::saturatedAdd));
        }
    }

    long count() {
        if (!first.link().isUp() || !last.link().isUp()) {
            return 0;
        }
        return first == last ? 1 : onwardFrom(first);
    }

    /** The hops of the path with a number below {@link #count}. */
    List<Direction> get(long number) {
        List<Direction> path = new ArrayList<>(List.of(first));
        long rest = number;
        for (Station at = first.to(); first != last && at != last.from(); ) {
            Iterator<Direction> choices = choices(at).iterator();
            Direction trunk = choices.next();
            while (rest >= onwardFrom(trunk)) {
                rest -= onwardFrom(trunk);
                trunk = choices.next();
            }
            path.add(trunk);
            at = trunk.to();
        }
        if (first != last) {
            path.add(last);
        }
        return path;
    }

    /** The most payload that fits both ports and every path, since a flow may take any. */
    int mtu() {
        Map<Station, Integer> onwardMtu = new HashMap<>();
        int ports = Math.min(first.traits.mtuOrLargest(), last.traits.mtuOrLargest());
        for (Station at : tree.nearestFirst()) {
            onwardMtu.put(
                    at,
                    choices(at).stream()
                            .mapToInt(
                                    hop -> Math.min(hop.traits.mtuOrLargest(), onwardMtu.getOrDefault(hop.to(), ports)))
                            .reduce(ports, Math::min));
        }
        return onwardMtu.getOrDefault(first.to(), ports);
    }

    /** Why there is no path, as a clause. */
    String obstacle() {
        return Stream.of(first.link(), last.link())
                .filter(link -> !link.isUp())
                .map(link -> "link " + link + " is down")
                .findFirst()
                .orElseGet(() -> routes.whyNoPath(first.to(), last.to()));
    }

    private List<Direction> choices(Station at) {
        return at.trunks.stream().filter(tree::leadsToRoot).toList();
    }

    private long onwardFrom(Direction hop) {
        return onward.getOrDefault(hop.to(), 0L);
    }
}
