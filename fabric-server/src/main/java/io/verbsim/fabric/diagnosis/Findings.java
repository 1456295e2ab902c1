package io.verbsim.fabric.diagnosis;

import com.google.common.base.Enums;
import io.verbsim.fabric.membership.Directory;
import io.verbsim.fabric.membership.Node;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.v1.DiagnoseRequest;
import io.verbsim.v1.DiagnoseResponse;
import io.verbsim.v1.ExplainRequest;
import io.verbsim.v1.ExplainResponse;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.Wc;
import io.verbsim.v1.WcStatus;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Picks what is worth explaining when nobody has a completion in hand: the latest failures, and QPs that are stuck. */
final class Findings {
    private static final int MAX_FAILURES = 30;
    private static final int MAX_STALLS = 20;

    private final Directory directory;
    private final Journal journal;
    private final DiagnoseRequest request;

    Findings(Directory directory, Journal journal, DiagnoseRequest request) {
        this.directory = directory;
        this.journal = journal;
        this.request = request;
    }

    DiagnoseResponse write() {
        Set<List<Object>> seen = new HashSet<>();
        List<IncidentRecord> latest = journal.newestFirst()
                .filter(incident -> isWanted(incident) && isFailure(incident))
                // A failed request stands for itself; of refusals and drops that repeat, the last is enough.
                .filter(incident -> incident.getKind() == IncidentKind.INCIDENT_KIND_COMPLETION
                        || seen.add(List.of(
                                incident.getNode(),
                                incident.getKind(),
                                incident.getCode(),
                                incident.getQpNum(),
                                incident.getPeerQpNum())))
                .limit(MAX_FAILURES)
                .sorted(Comparator.comparingLong(Evidence::timeNs))
                .toList();
        Stream<IncidentRecord> stalls = directory.nodes().stream()
                .flatMap(this::stalls)
                .filter(this::isWanted)
                .limit(MAX_STALLS);
        return DiagnoseResponse.newBuilder()
                .addAllFindings(Stream.concat(latest.stream(), stalls)
                        .map(this::explain)
                        .toList())
                .build();
    }

    private Stream<IncidentRecord> stalls(Node node) {
        return node.status().getStallsList().stream()
                .map(stall -> stall.toBuilder()
                        .setNode(node.name())
                        .setTime(journal.now())
                        .build());
    }

    private boolean isWanted(IncidentRecord incident) {
        return (request.getNode().isEmpty() || incident.getNode().equals(request.getNode()))
                && (!request.hasQpNum() || (incident.hasQpNum() && incident.getQpNum() == request.getQpNum()));
    }

    /** A NAK shows in the failure that it leads to, and a flush, which names no operation, follows from one. */
    private static boolean isFailure(IncidentRecord incident) {
        return incident.getKind() == IncidentKind.INCIDENT_KIND_COMPLETION
                ? !incident.getOperation().isEmpty()
                : incident.getKind() != IncidentKind.INCIDENT_KIND_NAK;
    }

    private ExplainResponse explain(IncidentRecord incident) {
        Node node = directory.byName(incident.getNode());
        if (node == null) {
            String subject = incident.getNode().isEmpty() ? subjectInTheFabric(incident) : subject(incident);
            return ExplainResponse.newBuilder()
                    .setText(subject + ": " + incident.getSentence() + ".")
                    .addIncidents(incident)
                    .build();
        }
        Wc asIf =
                Wc.newBuilder().setStatus(outcome(incident)).setReason(incident).build();
        return new Explanation(
                        directory,
                        journal,
                        node,
                        ExplainRequest.newBuilder().setCompletion(asIf).build())
                .writeAbout(subject(incident));
    }

    /** The status that decides what evidence is looked for. A stuck request is explained as its failure would be. */
    private static WcStatus outcome(IncidentRecord incident) {
        if (incident.getKind() == IncidentKind.INCIDENT_KIND_STALL && incident.hasPsn()) {
            return WcStatus.WC_STATUS_RETRY_EXC_ERR;
        }
        return Enums.getIfPresent(WcStatus.class, "WC_STATUS_" + incident.getStatus())
                .or(WcStatus.WC_STATUS_GENERAL_ERR);
    }

    private static String subjectInTheFabric(IncidentRecord incident) {
        return incident.getKind() == IncidentKind.INCIDENT_KIND_CONNECTION
                ? "A connection of the fabric failed"
                : "The fabric dropped a frame";
    }

    private static String subject(IncidentRecord incident) {
        String place = incident.getNode()
                + (incident.hasQpNum() ? " QP " + Integer.toUnsignedString(incident.getQpNum()) : "");
        String operation = incident.getOperation();
        String what = operation.isEmpty() ? place : operation + " on " + place;
        return switch (incident.getKind()) {
            case INCIDENT_KIND_COMPLETION ->
                what + " failed" + (incident.getStatus().isEmpty() ? "" : " with " + incident.getStatus());
            case INCIDENT_KIND_REFUSAL -> what + " was refused";
            case INCIDENT_KIND_STALL -> what + " is stuck";
            case INCIDENT_KIND_DROP ->
                place + " dropped " + (operation.isEmpty() ? "a frame" : "a packet of " + operation);
            case INCIDENT_KIND_CONNECTION -> "A connection of " + place + " failed";
            default -> place + " had an error" + (operation.isEmpty() ? "" : " on an incoming " + operation);
        };
    }
}
