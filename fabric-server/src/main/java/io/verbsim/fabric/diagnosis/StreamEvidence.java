package io.verbsim.fabric.diagnosis;

import io.verbsim.fabric.membership.Directory;
import io.verbsim.fabric.membership.Node;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** What the journal holds about one iWARP connection, which has no PSNs and is known by its TCP ports. */
final class StreamEvidence {
    /** The codes of a connection that TCP lost, rather than one that this end gave up. */
    private static final Set<String> LOST = Set.of("CONNECTION_RESET", "TCP_TIMEOUT");

    private final Directory directory;
    private final Node node;
    private final Node peer;
    private final IncidentRecord failure;
    private final List<IncidentRecord> newestFirst;

    StreamEvidence(Directory directory, Journal journal, Node node, Node peer, IncidentRecord failure) {
        this.directory = directory;
        this.node = node;
        this.peer = peer;
        this.failure = failure;
        newestFirst = journal.newestFirst()
                .filter(incident -> isOutbound(incident) || isInbound(incident))
                .toList();
    }

    /** Why the peer sent a TERMINATE. */
    Optional<IncidentRecord> terminate() {
        return atPeer(IncidentKind.INCIDENT_KIND_NAK);
    }

    /** Whether the connection was lost to silence or a reset, or is on its way there. */
    boolean lost() {
        return failure.getKind() == IncidentKind.INCIDENT_KIND_STALL
                || newestFirst.stream().anyMatch(incident -> isOutbound(incident) && LOST.contains(incident.getCode()));
    }

    /** Why the peer ended the connection without a TERMINATE. */
    Optional<IncidentRecord> peersEnding() {
        return atPeer(IncidentKind.INCIDENT_KIND_CONNECTION);
    }

    /** The latest drop of each place and cause. */
    List<IncidentRecord> drops() {
        Set<List<String>> seen = new HashSet<>();
        return newestFirst.stream()
                .filter(incident -> incident.getKind() == IncidentKind.INCIDENT_KIND_DROP)
                .filter(incident -> seen.add(List.of(incident.getNode(), incident.getCode())))
                .toList();
    }

    private Optional<IncidentRecord> atPeer(IncidentKind kind) {
        return newestFirst.stream()
                .filter(incident -> isInbound(incident) && incident.getKind() == kind)
                .findFirst();
    }

    /** Recorded by this end, or by the fabric about a segment from it. */
    private boolean isOutbound(IncidentRecord incident) {
        return runs(incident, node, failure.getTcpPort(), peer, failure.getPeerTcpPort());
    }

    private boolean isInbound(IncidentRecord incident) {
        return runs(incident, peer, failure.getPeerTcpPort(), node, failure.getTcpPort());
    }

    private boolean runs(IncidentRecord incident, Node from, int fromPort, Node to, int toPort) {
        return incident.getTcpPort() == fromPort
                && incident.getPeerTcpPort() == toPort
                && (incident.getNode().isEmpty() || incident.getNode().equals(from.name()))
                && Evidence.peerOf(directory, incident) == to;
    }
}
