package io.verbsim.fabric.forwarding;

import io.verbsim.runtime.incident.Words;
import io.verbsim.runtime.link.Link;
import io.verbsim.runtime.link.Pace;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Shortest paths, in hops, over the links that are up. They are worked out when first needed after each change. */
final class Routes {
    private static final int UNREACHABLE = -1;
    private static final int LINKS_NAMED = 4;

    private final Collection<Station> switches;

    /** For a switch, the time to the farthest host on another, which does not depend on what is down. */
    private final Map<Station, Long> beyond = new HashMap<>();

    /** By the index of the root. */
    private @Nullable Tree[] trees = new Tree[0];

    private int version;

    /** For each switch, how far it is from one root, and the direction by which a frame from the root reaches it. */
    static final class Tree {
        private final int[] hops;
        private final @Nullable Direction[] reachedBy;
        private final List<Station> nearestFirst = new ArrayList<>();

        /** For each switch that has been asked, its trunks that lead nearer to the root. */
        private final @Nullable Choice[] towardsRoot;

        private Tree(int switches) {
            towardsRoot = new Choice[switches];
            hops = new int[switches];
            reachedBy = new Direction[switches];
            Arrays.fill(hops, UNREACHABLE);
        }

        /** The switches that it reaches. */
        List<Station> nearestFirst() {
            return nearestFirst;
        }

        boolean reaches(Station station) {
            return !station.isHost() && hops[station.index] != UNREACHABLE;
        }

        boolean has(Direction trunk) {
            return reachedBy[trunk.to().index] == trunk;
        }

        private Choice towardsRoot(Station at) {
            Choice equal = towardsRoot[at.index];
            if (equal == null) {
                equal = new Choice(at.trunks.stream().filter(this::leadsToRoot).toArray(Direction[]::new));
                towardsRoot[at.index] = equal;
            }
            return equal;
        }

        boolean leadsToRoot(Direction trunk) {
            return trunk.link().isUp() && hops[trunk.to().index] == hops[trunk.from().index] - 1;
        }
    }

    /** Trunks that are equally good, and their salts side by side. */
    private static final class Choice {
        private final Direction[] trunks;
        private final long[] salts;

        Choice(Direction[] trunks) {
            this.trunks = trunks;
            salts = Arrays.stream(trunks).mapToLong(trunk -> trunk.salt).toArray();
        }

        @Nullable
        Direction forFlow(long flow) {
            int best = -1;
            long bestRank = Long.MIN_VALUE;
            for (int index = 0; index < salts.length; index++) {
                long rank = mix(flow ^ salts[index]);
                best = rank >= bestRank ? index : best;
                bestRank = Math.max(rank, bestRank);
            }
            return best < 0 ? null : trunks[best];
        }
    }

    Routes(Collection<Station> switches) {
        this.switches = switches;
    }

    /** It changes whenever a route may have changed. */
    int version() {
        return version;
    }

    void forget() {
        version++;
        Arrays.fill(trees, null);
    }

    Tree tree(Station root) {
        if (trees.length < switches.size()) {
            trees = new Tree[switches.size()];
        }
        Tree tree = root.isHost() ? null : trees[root.index];
        if (tree == null) {
            tree = search(root, trunk -> trunk.link().isUp());
            if (!root.isHost()) {
                trees[root.index] = tree;
            }
        }
        return tree;
    }

    /**
     * The link on which a flow goes on towards a host, if there is a way. Each flow takes the equal trunk that
     * ranks it highest, so a link that goes down moves only the flows that were on it.
     */
    @Nullable
    Direction next(Station at, Station host, long flow) {
        if (host.edge() == at) {
            return host.downlink();
        }
        return at.isHost() ? null : tree(host.edge()).towardsRoot(at).forFlow(flow);
    }

    /** A clause that says why no path leads from a switch to a host. */
    String whyNoPath(Station at, Station host) {
        Station target = host.uplink().to();
        Tree whole = search(target, trunk -> true);
        if (!whole.reaches(at)) {
            return "no links lead there from " + at;
        }
        Tree near = tree(at);
        Tree far = tree(target);
        // Either side's border is a cut. The smaller names the fewest links that have nothing to do with it.
        List<String> cut = Collections.min(List.of(border(near), border(far)), Comparator.comparingInt(List::size));
        String names = Words.some(cut, LINKS_NAMED, ", ");
        return cut.size() == 1 ? "link " + names + " is down" : "links " + names + " are down";
    }

    /** An upper estimate of the time that a full packet takes from this host to the farthest other, with no queues. */
    long farthestNs(Station host) {
        Station first = host.uplink().to();
        return crossingNs(host.uplink())
                + (first.isHost()
                        ? 0
                        : Math.max(lastHopNs(first, host), beyond.computeIfAbsent(first, this::farthestBeyondNs)));
    }

    private long farthestBeyondNs(Station first) {
        long farthest = 0;
        Tree tree = search(first, trunk -> true);
        for (Station last : tree.nearestFirst.subList(1, tree.nearestFirst.size())) {
            long ns = lastHopNs(last, first);
            for (Direction hop = tree.reachedBy[last.index]; hop != null; hop = tree.reachedBy[hop.from().index]) {
                ns += crossingNs(hop);
            }
            farthest = Math.max(farthest, ns);
        }
        return farthest;
    }

    private static long lastHopNs(Station last, Station except) {
        long longest = 0;
        for (Direction exit : last.exits) {
            longest = exit.to().isHost() && exit.to() != except ? Math.max(longest, crossingNs(exit)) : longest;
        }
        return longest;
    }

    private static long crossingNs(Direction direction) {
        long rate = direction.traits.bitsPerSecond();
        return direction.traits.latencyNs() + (rate == 0 ? 0 : new Pace(rate).send(0, true, Link.MAX_FRAME_LENGTH / 2));
    }

    private List<String> border(Tree side) {
        return switches.stream()
                .filter(side::reaches)
                .flatMap(station -> station.trunks.stream())
                .filter(trunk -> !side.reaches(trunk.to()))
                .map(trunk -> trunk.link().name())
                .toList();
    }

    private Tree search(Station root, Predicate<Direction> usable) {
        Tree tree = new Tree(switches.size());
        List<Station> frontier = tree.nearestFirst;
        if (!root.isHost()) {
            tree.hops[root.index] = 0;
            frontier.add(root);
        }
        for (int next = 0; next < frontier.size(); next++) {
            Station at = frontier.get(next);
            for (Direction trunk : at.trunks) {
                if (usable.test(trunk) && !tree.reaches(trunk.to())) {
                    tree.hops[trunk.to().index] = tree.hops[at.index] + 1;
                    tree.reachedBy[trunk.to().index] = trunk;
                    frontier.add(trunk.to());
                }
            }
        }
        return tree;
    }

    /** The finalizer of SplitMix64. */
    private static long mix(long value) {
        long mixed = (value ^ (value >>> 30)) * 0xbf58_476d_1ce4_e5b9L;
        mixed = (mixed ^ (mixed >>> 27)) * 0x94d0_49bb_1331_11ebL;
        return mixed ^ (mixed >>> 31);
    }
}
