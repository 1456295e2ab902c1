package io.verbsim.fabric.diagnosis;

import io.verbsim.fabric.diagnosis.Lives.Life;
import io.verbsim.fabric.membership.Agent;
import io.verbsim.fabric.membership.Directory;
import io.verbsim.fabric.membership.Node;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.Event;
import io.verbsim.v1.EventType;
import io.verbsim.v1.ExplainRequest;
import io.verbsim.v1.ExplainResponse;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.Wc;
import io.verbsim.v1.WcStatus;
import io.verbsim.wire.Gid;
import io.verbsim.wire.mad.Mad;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Puts what a node, its peer and the fabric know of one completion or event into a sentence. */
final class Explanation {
    private static final Pattern PORT =
            Pattern.compile("(::ffff:\\d{1,3}(?:\\.\\d{1,3}){3}|fe80:(?::[0-9a-f]{1,4}){1,4})|LID (\\d{1,5})(?= QP)");

    private final Directory directory;
    private final Journal journal;
    private final Lives lives;
    private final Node node;
    private final ExplainRequest request;
    private final Wc completion;
    private final IncidentRecord reason;
    private final @Nullable Node peer;
    private final List<String> clauses = new ArrayList<>();
    private final List<IncidentRecord> cited = new ArrayList<>();
    private String lastLead = "";

    Explanation(Directory directory, Journal journal, Lives lives, Node node, ExplainRequest request) {
        this.lives = lives;
        this.directory = directory;
        this.journal = journal;
        this.node = node;
        this.request = request;
        this.completion = request.getCompletion();
        reason = reasonIn(request);
        peer = Evidence.peerOf(directory, reason);
    }

    static IncidentRecord reasonIn(ExplainRequest request) {
        return request.hasCompletion()
                ? request.getCompletion().getReason()
                : request.getEvent().getReason();
    }

    ExplainResponse write() {
        if (!request.hasCompletion()) {
            return write(request.getEvent());
        }
        WcStatus status = completion.getStatus();
        if (status == WcStatus.WC_STATUS_SUCCESS) {
            String operation = Words.name(completion.getOpcode());
            return ExplainResponse.newBuilder()
                    .setText(subject(operation) + " succeeded.")
                    .build();
        }
        if (completion.hasReason()) {
            cited.add(reason);
            addCauses(status);
        } else {
            clauses.add(StatusMeanings.of(status));
            clauses.add("the completion carries no reason, so no more is known");
        }
        String statusName =
                status == WcStatus.UNRECOGNIZED ? "status " + completion.getStatusValue() : Words.name(status);
        String operation = reason.getOperation().isEmpty() ? "Work request" : reason.getOperation();
        return sentence(subject(operation) + " failed with " + statusName);
    }

    /** For a failure that is known only by its incident. The subject says what happened. */
    ExplainResponse writeAbout(String subject) {
        cited.add(reason);
        addCauses(completion.getStatus());
        return sentence(subject);
    }

    private ExplainResponse write(Event event) {
        String type = event.getType() == EventType.UNRECOGNIZED
                ? "Event " + event.getTypeValue()
                : Words.name(event.getType());
        String subject = type + " on " + node.name()
                + (event.hasQpNum() ? " QP " + Integer.toUnsignedString(event.getQpNum()) : "");
        if (event.hasReason()) {
            cited.add(reason);
            addCauses(WcStatus.WC_STATUS_GENERAL_ERR);
        } else {
            clauses.add("it carries no reason, as only errors do");
        }
        return sentence(subject);
    }

    private ExplainResponse sentence(String subject) {
        return ExplainResponse.newBuilder()
                .setText(subject + ": " + String.join("; ", clauses) + ".")
                .addAllIncidents(cited)
                .build();
    }

    private String subject(String operation) {
        return operation + " " + Long.toUnsignedString(completion.getWrId()) + " on " + node.name() + " QP "
                + Integer.toUnsignedString(completion.getQpNum());
    }

    private void addCauses(WcStatus status) {
        clauses.add(withNames(reason.getSentence()));
        addStreamCauses();
        if (reason.getTcpPort() != 0) {
            return;
        }
        long timeNs = Evidence.timeNs(reason);
        Optional<Life> own = reason.hasQpNum() ? lives.at(node, reason.getQpNum(), timeNs) : Optional.empty();
        Optional<Ends> ends =
                own.filter(life -> life.attr().hasDestQpNum()).map(life -> new Ends(directory, lives, life, timeNs));
        if (reason.getKind() == IncidentKind.INCIDENT_KIND_DROP) {
            clauses.addAll(new Senders(directory, lives).of(node, reason));
        } else if (reason.getCode().equals("CONNECTION_TIMEOUT")) {
            addLostMads();
        } else if (reason.getCode().equals("WAITING_FOR_MESSAGE")) {
            ends.ifPresent(both -> clauses.addAll(both.whyNothingComes()));
        } else if (reason.hasPsn() && reason.hasPeerQpNum()) {
            addEvidence(status, new Evidence(directory, journal, node, reason, own, ends.flatMap(Ends::peer)));
            if (!reason.getOperation().isEmpty()
                    && request.hasCompletion()
                    && reason.getKind() != IncidentKind.INCIDENT_KIND_ASYNC_ERROR) {
                Set<String> codes = cited.stream().map(IncidentRecord::getCode).collect(Collectors.toSet());
                ends.ifPresent(both -> clauses.addAll(both.whyRequestsFail(codes)));
            }
        }
    }

    /** A MAD names no connection to those who drop it, so these are all that the two nodes lost during the wait. */
    private void addLostMads() {
        if (peer == null) {
            return;
        }
        Node other = peer;
        Set<String> seen = new HashSet<>();
        journal.newestFirst()
                .filter(drop -> drop.getKind() == IncidentKind.INCIDENT_KIND_DROP
                        && Evidence.timeNs(drop) >= Journal.nanoseconds(reason.getSince())
                        && Evidence.timeNs(drop) <= Evidence.timeNs(reason))
                .filter(drop -> isLostMad(drop, node, other) || isLostMad(drop, other, node))
                .filter(drop -> seen.add(drop.getNode() + drop.getSender() + drop.getCode()))
                .toList()
                .forEach(drop -> cite(drop.getNode().isEmpty() ? "in the fabric" : "at " + drop.getNode(), drop));
        absence(other).or(() -> absence(node)).ifPresent(clauses::add);
        if (!node.isActive() && absence(node).isEmpty()) {
            clauses.add("the link of " + node.name() + " is down");
        }
    }

    private boolean isLostMad(IncidentRecord drop, Node from, Node to) {
        boolean inFabric = drop.getNode().isEmpty();
        return drop.getQpNum() == Mad.GSI_QP
                && (inFabric
                        ? drop.getSender().equals(from.name()) && Evidence.peerOf(directory, drop) == to
                        : drop.getNode().equals(to.name()) && Evidence.peerOf(directory, drop) == from);
    }

    private void addEvidence(WcStatus status, Evidence evidence) {
        switch (status) {
            case WC_STATUS_REM_ACCESS_ERR, WC_STATUS_REM_INV_REQ_ERR, WC_STATUS_REM_OP_ERR -> addRefusal(evidence);
            case WC_STATUS_RNR_RETRY_EXC_ERR ->
                evidence.nak().ifPresent(nak -> cite(nak.getNode() + " refused it", nak));
            case WC_STATUS_RETRY_EXC_ERR, WC_STATUS_RESP_TIMEOUT_ERR -> addLosses(evidence);
            case WC_STATUS_WR_FLUSH_ERR ->
                evidence.nak()
                        .filter(nak -> nak.getPsn() == reason.getPsn())
                        .ifPresent(nak -> cite(nak.getNode() + " had refused that request", nak));
            default -> {}
        }
    }

    /** On iWARP an end learns of the other's trouble only by a TERMINATE's code, a reset or silence. */
    private void addStreamCauses() {
        if (reason.getTcpPort() == 0 || peer == null) {
            return;
        }
        StreamEvidence evidence = new StreamEvidence(directory, journal, node, peer, reason);
        Optional<IncidentRecord> ending =
                evidence.terminate().or(() -> evidence.peersEnding().filter(unused -> evidence.lost()));
        ending.ifPresent(found -> cite(
                "at " + found.getNode() + " QP " + found.getQpNum()
                        + (found.getOperation().isEmpty() ? "" : ", " + found.getOperation() + " failed"),
                found));
        if (evidence.lost()) {
            List<IncidentRecord> drops = evidence.drops();
            drops.forEach(drop ->
                    cite(drop.getNode().isEmpty() ? "in the fabric" : drop.getNode() + " dropped a segment", drop));
            if (drops.isEmpty() && ending.isEmpty()) {
                absence(peer).ifPresent(clauses::add);
            }
        }
    }

    /** The requester knows only that a NAK came, so the responder's words take the place of its own. */
    private void addRefusal(Evidence evidence) {
        Optional<IncidentRecord> nak = evidence.nak();
        if (nak.isPresent()) {
            clauses.clear();
            cite(nak.get().getNode() + " refused it", nak.get());
        } else if (peer != null) {
            clauses.add(absence(peer).orElse(peer.name() + "'s record of why is no longer in the journal"));
        }
    }

    private void addLosses(Evidence evidence) {
        List<IncidentRecord> losses = evidence.losses();
        losses.forEach(loss -> cite(whoLost(loss, evidence), loss));
        if (!losses.isEmpty()) {
            return;
        }
        if (peer == null) {
            clauses.add("no node has that address");
            return;
        }
        Optional<String> absence = absence(peer).or(() -> absence(node));
        Optional<IncidentRecord> nak = evidence.anyNak();
        if (absence.isPresent()) {
            clauses.add(absence.get());
        } else if (nak.isPresent()) {
            cite("the last NAK from " + peer.name() + " was for another PSN", nak.get());
        } else {
            clauses.add(peer.name() + " is up, and neither it nor the fabric recorded a drop on this connection");
        }
    }

    private String whoLost(IncidentRecord loss, Evidence evidence) {
        if (loss.getNode().isEmpty()) {
            // Not "dropped", since a fault may have only held, delayed or corrupted the frame.
            return evidence.isOutbound(loss) ? "on the way there" : "on the way back";
        }
        if (loss.getKind() == IncidentKind.INCIDENT_KIND_NAK) {
            return loss.getNode() + " refused it";
        }
        boolean atPeer = peer != null && loss.getNode().equals(peer.name()) && loss.getQpNum() == reason.getPeerQpNum();
        return loss.getNode() + (atPeer ? " dropped it" : " dropped the answer");
    }

    private static Optional<String> absence(Node node) {
        Agent agent = node.agent();
        if (agent == null || node.link() == null) {
            return Optional.of(node.name() + " is down");
        }
        return agent.silent()
                ? Optional.of(node.name() + "'s agent does not answer the fabric, and may be stopped")
                : Optional.empty();
    }

    private void cite(String lead, IncidentRecord incident) {
        String message = incident.getSentence();
        clauses.add((lead.equals(lastLead) ? "" : lead + ": ")
                + (incident.getNode().isEmpty() ? message : withNames(message)));
        lastLead = lead;
        cited.add(incident);
    }

    /** Agents know each other by address, and people know them by name. */
    private String withNames(String message) {
        return PORT.matcher(message).replaceAll(match -> {
            Node named = match.group(1) != null
                    ? Gid.parse(match.group(1)).map(directory::byGid).orElse(null)
                    : directory.byLid(Integer.parseInt(match.group(2)));
            return Matcher.quoteReplacement(named != null ? named.name() : match.group());
        });
    }
}
