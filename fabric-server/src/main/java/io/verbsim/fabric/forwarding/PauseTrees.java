package io.verbsim.fabric.forwarding;

import com.google.common.collect.ImmutableSet;
import io.verbsim.fabric.topology.LinkTraits;
import io.verbsim.fabric.topology.Units;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.wire.PauseFrame;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Says why lanes are or were stopped. Each stopped lane waits for one queue of the next switch. Following those leads
 * to a slow host, to a link that is simply full, or round in a circle.
 */
final class PauseTrees {
    /** Two pauses that lie further apart than this have nothing to do with each other. */
    static final long TOGETHER_NS = TimeUnit.SECONDS.toNanos(1);

    private static final int MAX_FINDINGS = 8;
    private static final int NAMES_SHOWN = 4;
    private static final int PATHS_TRIED = 16;

    private final Forwarder forwarder;
    private final long nowNs;

    /** The lanes that have been stopped, by the lane at the root of their tree. */
    private final Map<Lane, List<Lane>> trees = new LinkedHashMap<>();

    private final Map<Lane, Lane> roots = new HashMap<>();
    private final Map<Lane, List<Lane>> cycles = new HashMap<>();

    PauseTrees(Forwarder forwarder, Collection<FabricLink> links) {
        this.forwarder = forwarder;
        nowNs = forwarder.scheduler.nowNs();
        List<Lane> stopped = links.stream()
                .flatMap(link -> link.directions().stream())
                .flatMap(way -> way.lanes().stream())
                .filter(lane -> lane.stops > 0)
                .toList();
        stopped.stream()
                .filter(lane -> lane.stopped)
                .forEach(lane -> Objects.requireNonNull(lane.ingress).blame());
        stopped.forEach(lane ->
                trees.computeIfAbsent(rootOf(lane), root -> new ArrayList<>()).add(lane));
    }

    /** The latest come first. A storm pauses all priorities of its link, and is given once for each that had traffic. */
    List<IncidentRecord> findings() {
        return trees.entrySet().stream()
                .sorted(Comparator.comparingLong((Map.Entry<Lane, List<Lane>> tree) -> -latestNs(tree.getValue()))
                        .thenComparingInt(tree -> -tree.getValue().size()))
                .flatMap(tree -> describe(tree.getKey(), tree.getValue()).stream())
                .distinct()
                .limit(MAX_FINDINGS)
                .toList();
    }

    /** What stops the traffic between two hosts now: the finding of a lane in which their frames wait, or of the link of either. */
    BiFunction<Station, Station, Optional<IncidentRecord>> stoppages() {
        Map<Set<Station>, IncidentRecord> found = new HashMap<>();
        trees.forEach((root, lanes) -> describe(root, lanes)
                .ifPresent(finding -> lanes.stream()
                        .filter(lane -> lane.stopped)
                        .forEach(lane -> {
                            if (lane.direction.from().isHost()) {
                                found.putIfAbsent(Set.of(lane.direction.from()), finding);
                            }
                            lane.frames()
                                    .forEach(frame -> Optional.ofNullable(frame.destination)
                                            .ifPresent(to -> found.putIfAbsent(
                                                    ImmutableSet.of(frame.origin().host, to), finding)));
                        })));
        return (from, to) -> Stream.of(ImmutableSet.of(from, to), Set.of(from), Set.of(to))
                .map(found::get)
                .filter(Objects::nonNull)
                .findFirst();
    }

    private Lane rootOf(Lane start) {
        Set<Lane> trail = new LinkedHashSet<>();
        Lane at = start;
        while (!roots.containsKey(at) && trail.add(at)) {
            Lane next = at.ingress == null ? null : at.ingress.culprit;
            if (next == null || next.stops == 0 || endNs(next) < endNs(at) - TOGETHER_NS) {
                roots.put(at, Objects.requireNonNullElse(next, at));
            } else {
                at = next;
            }
        }
        if (!roots.containsKey(at)) {
            List<Lane> walked = List.copyOf(trail);
            cycles.put(at, walked.subList(walked.indexOf(at), walked.size()));
        }
        Lane root = roots.getOrDefault(at, at);
        trail.forEach(lane -> roots.put(lane, root));
        return root;
    }

    private Optional<IncidentRecord> describe(Lane root, List<Lane> lanes) {
        long latestNs = latestNs(lanes);
        List<Lane> recent = lanes.stream()
                .filter(lane -> endNs(lane) >= latestNs - TOGETHER_NS)
                .toList();
        boolean now = latestNs == nowNs;
        List<Lane> cycle = cycles.get(root);
        SlowReceiver slow = root.ingress == null ? null : root.ingress.slowedBy;
        List<String> victims = victims(recent, cycle != null ? cycle : List.of(root));
        String spread = (now ? "; that has stopped " : "; that stopped ") + "priority " + root.priority + " of "
                + Words.some(
                        recent.stream().map(lane -> lane.direction.toString()).toList(), NAMES_SHOWN, ", ")
                + (victims.isEmpty()
                        ? ""
                        : "; its victims, which do not go there but share those links, are the flows "
                                + Words.some(victims, NAMES_SHOWN, ", "));
        Reason reason;
        if (cycle != null) {
            if (!cycle.stream().allMatch(this::isLongStopped)) {
                return Optional.empty();
            }
            reason = new Reason(
                    NetworkCause.PFC_DEADLOCK,
                    "flow control has deadlocked: in the cycle "
                            + cycle.stream()
                                    .map(lane -> lane.direction.from().name())
                                    .collect(Collectors.joining(" > "))
                            + " > " + root.direction.from()
                            + ", each switch has stopped the one before it, and waits for the next" + spread);
        } else if (slow != null && slow.bitsPerSecond == 0) {
            boolean idle = lanes.size() == 1 && root.isEmpty();
            if (idle
                    && trees.entrySet().stream()
                            .anyMatch(tree -> tree.getKey().direction == root.direction
                                    && tree.getValue().size() > 1)) {
                return Optional.empty();
            }
            reason = new Reason(
                    NetworkCause.PAUSE_STORM,
                    "fault '" + slow.fault + (now ? "' makes " : "' made ") + root.direction.to()
                            + " the source of a pause storm" + (idle ? "" : spread));
        } else if (slow != null) {
            reason = new Reason(
                    NetworkCause.SLOW_RECEIVER,
                    "fault '" + slow.fault + (now ? "' lets " : "' let ") + root.direction.to() + " receive at only "
                            + Units.rate(slow.bitsPerSecond) + spread);
        } else if (!victims.isEmpty()) {
            reason = new Reason(
                    NetworkCause.CONGESTION_SPREAD,
                    "more traffic " + (now ? "is coming" : "came") + " for " + root.direction + " than its "
                            + Units.rate(root.direction.traits.bitsPerSecond()) + " carry" + spread);
        } else {
            return Optional.empty();
        }
        return Optional.of(reason.toIncident(IncidentKind.INCIDENT_KIND_STALL)
                .setLink(root.direction.link().name())
                .setTime(Journal.timestamp(latestNs))
                .build());
    }

    /** The flows that have lately used a stopped lane, and whose way does not lead through the root. */
    private List<String> victims(List<Lane> lanes, List<Lane> core) {
        Set<Direction> through = core.stream().map(lane -> lane.direction).collect(Collectors.toSet());
        return lanes.stream()
                .flatMap(lane -> Objects.requireNonNull(lane.ingress)
                        .latestFlows()
                        .filter(seen -> seen.seenNs >= lane.troubledSinceNs - TOGETHER_NS
                                && seen.seenNs <= endNs(lane) + TOGETHER_NS))
                .filter(seen -> Collections.disjoint(through, forwarder.path(seen.source, seen.destination, seen.flow)))
                .filter(seen -> !seen.onlyAnswers || isAloof(seen, through))
                .map(seen -> seen.onlyAnswers
                        ? "from " + seen.destination + " to " + seen.source + " (by its acknowledges)"
                        : "from " + seen.source + " to " + seen.destination)
                .distinct()
                .sorted()
                .toList();
    }

    /** Whether the data that these acknowledges answer keeps off the links. Its own hash is not known, so several are tried. */
    private boolean isAloof(Hop answers, Set<Direction> links) {
        return LongStream.rangeClosed(1, PATHS_TRIED)
                .allMatch(
                        flow -> Collections.disjoint(links, forwarder.path(answers.destination, answers.source, flow)));
    }

    /** Lanes in a circle may all be stopped for a moment, while an XON is on its way. */
    private boolean isLongStopped(Lane lane) {
        LinkTraits traits = lane.direction.traits;
        return lane.stopped
                && nowNs - lane.stoppedSinceNs
                        > 2 * traits.latencyNs() + PauseFrame.nanoseconds(PauseFrame.LONGEST, traits.bitsPerSecond());
    }

    private long latestNs(List<Lane> lanes) {
        return lanes.stream().mapToLong(this::endNs).max().orElseThrow();
    }

    private long endNs(Lane lane) {
        return lane.stopped ? nowNs : lane.resumedNs;
    }
}
