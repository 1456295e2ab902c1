package io.verbsim.fabric.diagnosis;

import com.google.common.base.Ascii;
import com.google.common.base.Enums;
import io.verbsim.fabric.diagnosis.Lives.Life;
import io.verbsim.fabric.forwarding.Network;
import io.verbsim.fabric.membership.Directory;
import io.verbsim.fabric.membership.Node;
import io.verbsim.runtime.incident.Caller;
import io.verbsim.runtime.incident.CheckReport;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.v1.DiagnoseRequest;
import io.verbsim.v1.DiagnoseResponse;
import io.verbsim.v1.ExplainRequest;
import io.verbsim.v1.ExplainResponse;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.Wc;
import io.verbsim.v1.WcStatus;
import io.verbsim.wire.mad.Mad;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Picks what is worth explaining when nobody has a completion in hand: the latest failures, and QPs that are stuck. */
final class Findings {
    private static final int MAX_FAILURES = 30;
    private static final int MAX_STALLS = 20;
    /** Some turn out to be part of an orderly ending, once the lives of their QPs are known. */
    private static final int MAX_CANDIDATES = 200;

    private final Directory directory;
    private final Journal journal;
    private final Network network;
    private final DiagnoseRequest request;
    private final List<IncidentRecord> newestFirst;
    private final List<IncidentRecord> stalls;

    Findings(Directory directory, Journal journal, Network network, DiagnoseRequest request) {
        this.network = network;
        this.directory = directory;
        this.journal = journal;
        this.request = request;
        Set<List<Object>> seen = new HashSet<>();
        newestFirst = journal.newestFirst()
                .filter(incident -> isWanted(incident) && isFailure(incident))
                .filter(incident ->
                        incident.getKind() == IncidentKind.INCIDENT_KIND_COMPLETION || seen.add(likeness(incident)))
                .limit(MAX_CANDIDATES)
                .toList();
        stalls = directory.nodes().stream()
                .flatMap(this::stalls)
                .filter(this::isWanted)
                .limit(MAX_STALLS)
                .toList();
    }

    /** The QPs that the findings are about. */
    Set<Integer> qpNumbers() {
        return Stream.concat(newestFirst.stream(), stalls.stream())
                .flatMap(Findings::qpNumbers)
                .collect(Collectors.toSet());
    }

    static Stream<Integer> qpNumbers(IncidentRecord incident) {
        return Stream.of(incident.getQpNum(), incident.getPeerQpNum()).filter(number -> number != 0);
    }

    DiagnoseResponse write(Lives lives) {
        Senders senders = new Senders(directory, lives);
        Stream<ExplainResponse> past = newestFirst.stream()
                .filter(incident -> Optional.ofNullable(directory.byName(incident.getNode()))
                        .filter(node -> senders.metTeardown(node, incident))
                        .isEmpty())
                .limit(MAX_FAILURES)
                .sorted(Comparator.comparingLong(Evidence::timeNs))
                .map(incident -> explain(incident, lives, false));
        Stream<ExplainResponse> checked = directory.nodes().stream()
                .flatMap(node -> node.status().getFindingsList().stream())
                .filter(this::isWanted)
                .sorted(Comparator.comparing(finding -> !CheckReport.isError(finding)))
                .limit(MAX_FAILURES)
                .map(finding -> ExplainResponse.newBuilder()
                        .setText(CheckReport.text(finding))
                        .addIncidents(finding)
                        .build());
        return DiagnoseResponse.newBuilder()
                .addAllFindings(checked.toList())
                .addAllFindings(Stream.concat(past, stalls.stream().map(stall -> explain(stall, lives, true)))
                        .toList())
                // They come last, as the cause of what is stuck, and concern every node.
                .addAllFindings(network.pauseFindings().stream()
                        .map(pause -> ExplainResponse.newBuilder()
                                .setText("In the fabric, " + pause.getSentence() + ".")
                                .addIncidents(pause)
                                .build())
                        .toList())
                .build();
    }

    /** A failed request stands for itself. Of refusals and drops that differ only in their numbers, the last is enough. */
    private static List<Object> likeness(IncidentRecord incident) {
        boolean refusal = incident.getKind() == IncidentKind.INCIDENT_KIND_REFUSAL;
        return List.of(
                incident.getNode(),
                incident.getKind(),
                incident.getCode(),
                incident.getQpNum(),
                incident.getPeerQpNum(),
                incident.getPid(),
                refusal
                        ? incident.getOperation() + incident.getSentence().replaceAll("0x\\p{XDigit}+|\\d+", "")
                        : incident.getSender());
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

    /** A NAK shows in the failure that it leads to, and a flush, which names no operation, follows from one. The checker's findings come from their nodes, with their counts. */
    private static boolean isFailure(IncidentRecord incident) {
        return switch (incident.getKind()) {
            case INCIDENT_KIND_COMPLETION -> !incident.getOperation().isEmpty();
            case INCIDENT_KIND_NAK, INCIDENT_KIND_CHECK_ERROR, INCIDENT_KIND_CHECK_NOTE -> false;
            case INCIDENT_KIND_DROP -> isLostForGood(incident);
            default -> true;
        };
    }

    /** What RC, TCP and the connection manager lose they send again, and it shows in the failure if that does not help. */
    private static boolean isLostForGood(IncidentRecord drop) {
        return switch (drop.getCode()) {
            case "PSN_BEFORE_START", "BAD_MAD" -> true;
            case "FAULT_DELAY", "BAD_FRAME" -> false;
            default -> !drop.getService().equals("RC") && drop.getTcpPort() == 0 && drop.getQpNum() != Mad.GSI_QP;
        };
    }

    private ExplainResponse explain(IncidentRecord incident, Lives lives, boolean now) {
        Node node = directory.byName(incident.getNode());
        if (node == null) {
            String subject = incident.getNode().isEmpty()
                    ? subjectInTheFabric(incident)
                    : subject(incident, Optional.empty(), now);
            Stream<String> clauses = Stream.concat(
                    Stream.of(incident.getSentence()), new Senders(directory, lives).of(incident).stream());
            return ExplainResponse.newBuilder()
                    .setText(subject + ": " + clauses.collect(Collectors.joining("; ")) + ".")
                    .addIncidents(incident)
                    .build();
        }
        Wc asIf =
                Wc.newBuilder().setStatus(outcome(incident)).setReason(incident).build();
        return new Explanation(
                        directory,
                        journal,
                        lives,
                        node,
                        ExplainRequest.newBuilder().setCompletion(asIf).build())
                .writeAbout(subject(
                        incident,
                        incident.hasQpNum()
                                ? lives.at(node, incident.getQpNum(), Evidence.timeNs(incident))
                                : Optional.empty(),
                        now));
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
        if (incident.getKind() != IncidentKind.INCIDENT_KIND_DROP) {
            return incident.getKind() == IncidentKind.INCIDENT_KIND_REFUSAL
                    ? "The fabric refused a call"
                    : "A connection of the fabric failed";
        }
        return switch (incident.getCode()) {
            case "FAULT_HOLD" -> "The fabric held a frame";
            case "FAULT_CORRUPT" -> "The fabric corrupted a frame";
            default -> "The fabric dropped a frame";
        };
    }

    private static String subject(IncidentRecord incident, Optional<Life> life, boolean now) {
        String owner = incident.getPid() != 0
                ? Caller.of(incident).toString()
                : life.map(known -> known.facts().getOwner()).orElse("");
        String place = incident.getNode()
                + (incident.hasQpNum() ? " QP " + Integer.toUnsignedString(incident.getQpNum()) : "")
                + (owner.isEmpty() ? "" : (incident.hasQpNum() ? " of " : " in ") + owner);
        String operation = incident.getOperation();
        if (incident.getKind() == IncidentKind.INCIDENT_KIND_REFUSAL
                && !owner.isEmpty()
                && operation.matches("[A-Z_]+")) {
            operation = "ibv_" + Ascii.toLowerCase(operation.replace("MODIFY_QP_EX", "MODIFY_QP"));
        }
        List<Long> wrIds = life.map(known -> known.facts().getFailedWrIdsList()).orElse(List.of());
        String request = wrIds.size() == 1 && incident.getKind() == IncidentKind.INCIDENT_KIND_COMPLETION
                ? " with wr_id " + Long.toUnsignedString(wrIds.get(0))
                : "";
        String what = operation.isEmpty() ? place : operation + request + " on " + place;
        return switch (incident.getKind()) {
            case INCIDENT_KIND_COMPLETION ->
                what + " failed" + (incident.getStatus().isEmpty() ? "" : " with " + incident.getStatus());
            case INCIDENT_KIND_REFUSAL -> what + " was refused";
            case INCIDENT_KIND_STALL ->
                what
                        + switch (incident.getCode()) {
                            case "DEVICE_NOT_OPENED" -> " is unused";
                            case "WAITING_FOR_MESSAGE", "UNSIGNALED_SENDS" ->
                                now ? " is idle" : " was idle when its program ended";
                            default -> now ? " is stuck" : " was stuck to its end";
                        };
            case INCIDENT_KIND_DROP ->
                place + " dropped " + (operation.isEmpty() ? "a frame" : "a packet of " + operation);
            case INCIDENT_KIND_CONNECTION -> "A connection of " + place + " failed";
            default -> place + " had an error" + (operation.isEmpty() ? "" : " on an incoming " + operation);
        };
    }
}
