package io.verbsim.fabric.diagnosis;

import io.verbsim.fabric.diagnosis.Lives.Life;
import io.verbsim.fabric.membership.Directory;
import io.verbsim.fabric.membership.Node;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.QpState;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** Finds the QP behind a dropped packet that is not sent again, and says what is wrong at that end. */
record Senders(Directory directory, Lives lives) {
    /** A QP that ended this shortly before a packet came for it was being torn down along with its peer. */
    private static final long TEARDOWN_NS = TimeUnit.SECONDS.toNanos(2);

    /** For a packet that a node dropped. */
    List<String> of(Node receiver, IncidentRecord drop) {
        Node from = Evidence.peerOf(directory, drop);
        long timeNs = Evidence.timeNs(drop);
        if (from == null || drop.getService().isEmpty()) {
            return List.of();
        }
        if (!drop.hasPeerQpNum()) {
            return connected(
                    lives.naming(from, drop.getQpNum(), timeNs).stream()
                            .filter(life -> life.addresses(receiver))
                            .toList(),
                    drop);
        }
        Optional<Life> sender = lives.during(from, drop.getPeerQpNum(), timeNs - TEARDOWN_NS, timeNs);
        String sent = sender.map(Life::withOwner).orElse(from.name() + " QP " + drop.getPeerQpNum()) + " sent it";
        Optional<Life> gone = sender.flatMap(life ->
                        lives.during(receiver, drop.getQpNum(), life.facts().getBeginNs(), timeNs))
                .filter(life -> life.endedBy(timeNs));
        if (gone.isPresent()) {
            return List.of(sent, Ends.ending(gone.get(), timeNs));
        }
        return List.of(
                switch (drop.getCode()) {
                    case "WRONG_QKEY" -> sent + ", with a remote_qkey that must be the receiver's qkey";
                    case "UNKNOWN_QP", "WRONG_SERVICE" ->
                        sent + ", with remote_qpn " + drop.getQpNum() + " and the ah_attr of " + receiver.name();
                    default -> sent;
                });
    }

    /** For a frame that the fabric dropped. */
    List<String> of(IncidentRecord drop) {
        Node from = directory.byName(drop.getSender());
        if (from == null || drop.getService().isEmpty()) {
            return List.of();
        }
        boolean misaddressed = drop.getCode().equals("UNKNOWN_DESTINATION");
        if (drop.hasQpNum()) {
            return misaddressed
                    ? List.of("that is the " + (drop.getPeerLid() == 0 ? "dgid" : "dlid")
                            + " in the ah_attr of a datagram from QP " + drop.getQpNum())
                    : List.of();
        }
        return misaddressed || drop.getCode().equals("MTU_EXCEEDED")
                ? connected(lives.naming(from, drop.getPeerQpNum(), Evidence.timeNs(drop)), drop)
                : List.of();
    }

    /** Whether the packet was for a QP that its owner had just put an end to, as every orderly ending has some. */
    boolean metTeardown(Node receiver, IncidentRecord drop) {
        long timeNs = Evidence.timeNs(drop);
        return (drop.getCode().equals("UNKNOWN_QP") || drop.getCode().equals("QP_NOT_READY"))
                && lives.during(receiver, drop.getQpNum(), timeNs - TEARDOWN_NS, timeNs)
                        .filter(life -> life.facts().getEndNs() != 0
                                && life.facts().getEndNs() < timeNs + TEARDOWN_NS
                                && !life.facts().getEnding().contains("killed"))
                        .filter(life -> life.attr().getQpStateValue() >= QpState.QP_STATE_RTR_VALUE
                                && (life.endedBy(timeNs) || life.attr().getQpState() == QpState.QP_STATE_ERR))
                        .isPresent();
    }

    /** A connected packet does not name its sender, so nothing is said if several QPs could be that. */
    private List<String> connected(List<Life> candidates, IncidentRecord drop) {
        if (candidates.size() != 1) {
            return List.of();
        }
        Life sender = candidates.get(0);
        List<String> clauses = new ArrayList<>(List.of(sender.withOwner() + " sent it"));
        clauses.addAll(
                new Ends(directory, lives, sender, Evidence.timeNs(drop)).whyRequestsFail(Set.of(drop.getCode())));
        return clauses;
    }
}
