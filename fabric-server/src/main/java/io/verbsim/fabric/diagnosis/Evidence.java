package io.verbsim.fabric.diagnosis;

import com.google.common.base.Enums;
import io.verbsim.fabric.diagnosis.Lives.Life;
import io.verbsim.fabric.membership.Directory;
import io.verbsim.fabric.membership.Node;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.wire.Gid;
import io.verbsim.wire.Opcode;
import io.verbsim.wire.Psn;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the journal holds about the connection and the packets of one failed request. */
final class Evidence {
    /** How far past the failed PSN a packet can be and still belong to the same exchange. */
    private static final int PSN_WINDOW = 1 << 16;

    /** How far another host's clock may run ahead. */
    private static final long CLOCK_SKEW_NS = TimeUnit.SECONDS.toNanos(1);

    private final Directory directory;
    private final Node node;
    private final @Nullable Node peer;
    private final IncidentRecord failure;
    /** Where the peer sends its answers, which is another QP if it was given the wrong number. */
    private final int answeredQp;

    private final List<IncidentRecord> newestFirst;

    Evidence(
            Directory directory,
            Journal journal,
            Node node,
            IncidentRecord failure,
            Optional<Life> own,
            Optional<Life> other) {
        this.answeredQp = other.map(life -> life.attr().getDestQpNum()).orElse(failure.getQpNum());
        this.directory = directory;
        this.node = node;
        this.peer = peerOf(directory, failure);
        this.failure = failure;
        long failedNs = timeNs(failure);
        long fromNs = Journal.nanoseconds(failure.getSince());
        long toNs = own.map(life -> life.facts().getEndNs())
                .filter(endNs -> endNs != 0)
                .orElse(Long.MAX_VALUE);
        newestFirst = journal.newestFirst()
                .filter(incident ->
                        timeNs(incident) >= fromNs && timeNs(incident) <= Math.min(toNs, failedNs + CLOCK_SKEW_NS))
                .toList();
    }

    /** An InfiniBand packet goes where its LID says, whatever its GID. */
    static @Nullable Node peerOf(Directory directory, IncidentRecord incident) {
        return incident.getPeerLid() != 0
                ? directory.byLid(incident.getPeerLid())
                : Gid.parse(incident.getPeerGid()).map(directory::byGid).orElse(null);
    }

    /** The peer's NAK of the failed request. */
    Optional<IncidentRecord> nak() {
        return find(incident -> isPeersNak(incident) && concernsTheRequest(incident))
                .findFirst();
    }

    /** The peer's latest NAK on this connection, whichever PSN it asked for. */
    Optional<IncidentRecord> anyNak() {
        return find(this::isPeersNak).findFirst();
    }

    /** The latest incident of each place and cause that kept the request or its answer from arriving. */
    List<IncidentRecord> losses() {
        Set<List<String>> seen = new HashSet<>();
        return find(incident -> concernsTheRequest(incident) && (isPeersNak(incident) || isLoss(incident)))
                .filter(incident -> seen.add(List.of(incident.getNode(), incident.getCode())))
                .toList();
    }

    /** Whether the fabric's incident is about a frame on its way to the peer, rather than back. */
    boolean isOutbound(IncidentRecord drop) {
        boolean samePort = peer != null
                ? peerOf(directory, drop) == peer
                : drop.getPeerGid().equals(failure.getPeerGid()) && drop.getPeerLid() == failure.getPeerLid();
        return samePort && drop.getSender().equals(node.name()) && drop.getPeerQpNum() == failure.getPeerQpNum();
    }

    /** What is stamped after the failure counts only if there is nothing else, when clocks may be to blame. */
    private Stream<IncidentRecord> find(Predicate<IncidentRecord> wanted) {
        Map<Boolean, List<IncidentRecord>> byLateness = newestFirst.stream()
                .filter(wanted)
                .collect(Collectors.partitioningBy(incident -> timeNs(incident) > timeNs(failure)));
        List<IncidentRecord> before = byLateness.getOrDefault(false, List.of());
        return before.isEmpty()
                ? byLateness.getOrDefault(true, List.of()).stream().sorted(Comparator.comparingLong(Evidence::timeNs))
                : before.stream();
    }

    private boolean isLoss(IncidentRecord incident) {
        if (incident.getKind() != IncidentKind.INCIDENT_KIND_DROP) {
            return false;
        }
        if (incident.getNode().isEmpty()) {
            boolean answer = Enums.getIfPresent(Opcode.class, incident.getOperation())
                    .transform(Opcode::isResponse)
                    .or(false);
            return answer
                    ? peer != null && incident.getSender().equals(peer.name()) && incident.getPeerQpNum() == answeredQp
                    : isOutbound(incident);
        }
        return isFromPeersQp(incident) || isLostAnswer(incident);
    }

    private boolean isLostAnswer(IncidentRecord drop) {
        return drop.getNode().equals(node.name()) && peerOf(directory, drop) == peer && drop.getQpNum() == answeredQp;
    }

    private boolean isPeersNak(IncidentRecord incident) {
        return incident.getKind() == IncidentKind.INCIDENT_KIND_NAK && isFromPeersQp(incident);
    }

    /** A packet that reaches no QP tells its receiver the sender's port, but not the sender's QP. */
    private boolean isFromPeersQp(IncidentRecord incident) {
        return peer != null
                && incident.getNode().equals(peer.name())
                && incident.getQpNum() == failure.getPeerQpNum()
                && peerOf(directory, incident) == node
                && (!incident.hasPeerQpNum() || incident.getPeerQpNum() == failure.getQpNum());
    }

    private boolean concernsTheRequest(IncidentRecord incident) {
        return incident.hasPsn() && Psn.wrap(incident.getPsn() - failure.getPsn()) < PSN_WINDOW;
    }

    static long timeNs(IncidentRecord incident) {
        return Journal.nanoseconds(incident.getTime());
    }
}
