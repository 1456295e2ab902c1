package io.verbsim.fabric;

import com.google.common.base.Ascii;
import com.google.common.collect.Sets;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.Tags;
import io.verbsim.fabric.fault.FaultCalls;
import io.verbsim.fabric.fault.FaultCause;
import io.verbsim.fabric.forwarding.Direction;
import io.verbsim.fabric.forwarding.DropCause;
import io.verbsim.fabric.forwarding.FabricLink;
import io.verbsim.fabric.forwarding.Network;
import io.verbsim.fabric.forwarding.Station;
import io.verbsim.fabric.membership.Node;
import io.verbsim.runtime.incident.Cause;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.runtime.incident.Words;
import io.verbsim.runtime.metrics.Exporter;
import io.verbsim.v1.FaultAction;
import io.verbsim.v1.IncidentKind;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/** The fabric's meters. They are read on its own thread, which serves the scrape. */
final class FabricMetrics {
    /** Each has 13 series, and forwarding waits while they are written. */
    private static final int MAX_LISTED_LINKS = 512;

    private final Exporter exporter;
    private final Network network;
    private final Map<FabricLink, List<Meter>> listed = new HashMap<>();
    private int unlisted;

    private FabricMetrics(Exporter exporter, Network network) {
        this.exporter = exporter;
        this.network = network;
    }

    static void export(Exporter exporter, Network network, FaultCalls faults, Journal journal) {
        FabricMetrics metrics = new FabricMetrics(exporter, network);
        exporter.beforeScrape(metrics::listLinks);
        metrics.totals();
        for (FaultAction action :
                EnumSet.complementOf(EnumSet.of(FaultAction.FAULT_ACTION_UNSPECIFIED, FaultAction.UNRECOGNIZED))) {
            exporter.gauge(
                    "verbsim.faults.active",
                    "Faults in force",
                    Tags.of("action", Ascii.toLowerCase(Words.name(action))),
                    () -> faults.count(action));
        }
        // A series that first appears with a count would hide those drops from rate().
        Stream.<Cause>concat(
                        Stream.of(DropCause.values()),
                        Stream.of(FaultCause.FAULT_DROP, FaultCause.FAULT_PARTITION, FaultCause.FAULT_OVERFLOW))
                .forEach(cause -> journal.counter(IncidentKind.INCIDENT_KIND_DROP, cause.name()));
    }

    private void totals() {
        for (boolean up : new boolean[] {true, false}) {
            exporter.gauge(
                    "verbsim.fabric.nodes",
                    "Nodes that the fabric knows",
                    Tags.of("state", up ? "active" : "down"),
                    () -> network.hosts().stream()
                            .filter(host -> isActive(host) == up)
                            .count());
            exporter.gauge(
                    "verbsim.fabric.links",
                    "Links of the fabric",
                    Tags.of("state", up ? "up" : "down"),
                    () -> network.links().stream()
                            .filter(link -> link.isUp() == up)
                            .count());
        }
        exporter.gauge(
                "verbsim.fabric.unlisted.links",
                "Links in use that have no series of their own",
                Tags.empty(),
                () -> unlisted);
    }

    private void listLinks() {
        List<FabricLink> inUse =
                network.links().stream().filter(FabricMetrics::isInUse).toList();
        Set<FabricLink> wanted = Set.copyOf(inUse.subList(0, Math.min(inUse.size(), MAX_LISTED_LINKS)));
        unlisted = inUse.size() - wanted.size();
        for (FabricLink gone : List.copyOf(Sets.difference(listed.keySet(), wanted))) {
            Objects.requireNonNull(listed.remove(gone)).forEach(exporter::remove);
        }
        wanted.forEach(link -> listed.computeIfAbsent(link, this::list));
    }

    private List<Meter> list(FabricLink link) {
        Tags named = Tags.of("link", link.name());
        List<Meter> meters = new ArrayList<>();
        meters.add(
                exporter.gauge("verbsim.link.up", "1 unless a fault holds it down", named, () -> link.isUp() ? 1 : 0));
        for (Direction way : link.directions()) {
            Tags tags = named.and("from", way.from().name()).and("to", way.to().name());
            meters.add(exporter.counter("verbsim.link.packets", "Frames that went onto the link", tags, way::packets));
            meters.add(exporter.counter("verbsim.link.bytes", "Bytes of those frames", tags, way::bytes));
            meters.add(exporter.counter("verbsim.link.drops", "Frames lost at the link", tags, way::dropped));
            meters.add(exporter.timeCounter(
                    "verbsim.link.paused.seconds",
                    "Time for which flow control has stopped it, summed over its priorities",
                    tags,
                    way::stoppedNs));
            meters.add(exporter.counter(
                    "verbsim.link.ecn.marks", "Frames that were marked on their way onto the link", tags, way::marked));
            meters.add(exporter.gauge(
                    "verbsim.link.queued.bytes", "Bytes that wait for the link", tags, way::queuedBytes));
        }
        return meters;
    }

    /** A host's link is in use while its agent runs, and one between switches once something has happened to it. */
    private static boolean isInUse(FabricLink link) {
        for (Station end : List.of(link.forward().from(), link.forward().to())) {
            Node node = end.node();
            if (node != null) {
                return node.agent() != null;
            }
        }
        return link.outages() > 0 || hasSeenFrames(link.forward()) || hasSeenFrames(link.backward());
    }

    private static boolean hasSeenFrames(Direction way) {
        return way.packets() > 0 || way.dropped() > 0;
    }

    private static boolean isActive(Station host) {
        Node node = host.node();
        return node != null && node.isActive();
    }
}
