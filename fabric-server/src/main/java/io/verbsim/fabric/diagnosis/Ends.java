package io.verbsim.fabric.diagnosis;

import io.verbsim.fabric.diagnosis.Lives.Life;
import io.verbsim.fabric.membership.Directory;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.AhAttr;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpState;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Compares a connected QP with its other end as both were at one time, and names the attributes that do not fit. */
final class Ends {
    private static final long TIMEOUT_UNIT_NS = 4096;
    private static final int SMALLEST_MTU = 128;

    private final Life own;
    private final long timeNs;
    /** The QP that this one names, if there was one in this life. */
    private final Optional<Life> named;
    /** The QP that names this one, if that is another. */
    private final Optional<Life> meant;

    Ends(Directory directory, Lives lives, Life own, long timeNs) {
        this.own = own;
        this.timeNs = timeNs;
        long beginNs = own.facts().getBeginNs();
        named = directory.nodes().stream()
                .filter(own::addresses)
                .findAny()
                .flatMap(node -> lives.during(node, own.attr().getDestQpNum(), beginNs, timeNs));
        List<Life> naming = lives.connectedTo(own.node(), own.number(), beginNs, timeNs).stream()
                .filter(life -> !life.equals(own))
                .toList();
        meant = named.filter(naming::contains).isPresent()
                ? Optional.empty()
                : naming.stream().findFirst();
    }

    /** The QP that this one sends to. */
    Optional<Life> peer() {
        return named;
    }

    /** What keeps this end's requests from being carried out. The codes are those of the incidents that they met. */
    List<String> whyRequestsFail(Set<String> codes) {
        List<String> clauses = new ArrayList<>(wiring());
        if (!clauses.isEmpty() || named.isEmpty()) {
            return clauses;
        }
        Life peer = named.get();
        QpAttr mine = own.attr();
        QpAttr theirs = peer.attr();
        if (mine.hasSqPsn() && theirs.hasRqPsn() && mine.getSqPsn() != theirs.getRqPsn()) {
            clauses.add(differ("sq_psn", mine.getSqPsn(), peer, "rq_psn", theirs.getRqPsn()));
        }
        if (theirs.hasPathMtu()
                && mine.getPathMtu() != theirs.getPathMtu()
                && (codes.contains("BAD_PAYLOAD_LENGTH") || codes.contains("BAD_RESPONSE"))) {
            clauses.add(differ(
                    "path_mtu",
                    SMALLEST_MTU << mine.getPathMtuValue(),
                    peer,
                    "path_mtu",
                    SMALLEST_MTU << theirs.getPathMtuValue()));
        }
        if (codes.contains("TOO_MANY_READS")) {
            clauses.add(differ(
                    "max_rd_atomic", mine.getMaxRdAtomic(), peer, "max_dest_rd_atomic", theirs.getMaxDestRdAtomic()));
        }
        if (codes.contains("QP_ACCESS")) {
            clauses.add(peer + " has qp_access_flags 0x" + Integer.toHexString(theirs.getQpAccessFlags()));
        }
        if (codes.contains("RNR_RETRIES_EXHAUSTED")) {
            clauses.add(own + " has rnr_retry " + mine.getRnrRetry() + ", and " + peer + " has min_rnr_timer "
                    + theirs.getMinRnrTimer());
        }
        if (codes.contains("MTU_EXCEEDED")) {
            clauses.add(own + " has path_mtu " + (SMALLEST_MTU << mine.getPathMtuValue()));
        }
        fate(peer).ifPresent(clauses::add);
        boolean passing = codes.stream()
                .allMatch(code -> code.equals("RETRIES_EXHAUSTED")
                        || code.equals("OUT_OF_SEQUENCE")
                        || code.equals("FAULT_DELAY")
                        || code.equals("FAULT_DROP"));
        if (clauses.isEmpty() && passing && codes.contains("RETRIES_EXHAUSTED")) {
            clauses.add(own + " has timeout " + mine.getTimeout() + " ("
                    + Words.duration(TIMEOUT_UNIT_NS << mine.getTimeout()) + ") and retry_cnt " + mine.getRetryCnt());
        }
        return clauses;
    }

    /** Why no message comes from the other end. */
    List<String> whyNothingComes() {
        List<String> clauses = wiring();
        if (!clauses.isEmpty() || named.isEmpty()) {
            return clauses.isEmpty()
                    ? List.of("the QP that its dest_qp_num " + own.attr().getDestQpNum() + " names does not exist")
                    : clauses;
        }
        Life peer = named.get();
        QpState state = peer.attr().getQpState();
        if (peer.endedBy(timeNs)) {
            return fate(peer).stream().toList();
        }
        if (state != QpState.QP_STATE_RTS) {
            return List.of(peer.withOwner() + " is in " + Words.name(state));
        }
        if (peer.attr().getSqPsn() != own.attr().getRqPsn()) {
            return List.of(differ(
                    "rq_psn", own.attr().getRqPsn(), peer, "sq_psn", peer.attr().getSqPsn()));
        }
        return List.of(peer.withOwner()
                + (peer.facts().getSending() ? " has a request that is not getting through" : " has nothing to send"));
    }

    /** Whether the two name each other, and are of one type. */
    private List<String> wiring() {
        if (meant.isPresent()) {
            return List.of(misdirected(own, meant.get()) + ", though " + meant.get() + " is connected to it");
        }
        Life peer = named.orElse(null);
        if (peer == null) {
            return List.of();
        }
        if (peer.facts().getQpType() != own.facts().getQpType()) {
            return List.of(differ(
                    "qp_type",
                    Words.name(own.facts().getQpType()),
                    peer,
                    "qp_type",
                    Words.name(peer.facts().getQpType())));
        }
        return peer.attr().hasDestQpNum() && !peer.isConnectedTo(own.node(), own.number())
                ? List.of(misdirected(peer, own) + ", though " + own + " is connected to it")
                : List.of();
    }

    private static String misdirected(Life wrong, Life right) {
        AhAttr path = wrong.attr().getAhAttr();
        if (wrong.addresses(right.node())) {
            return wrong + " has dest_qp_num " + wrong.attr().getDestQpNum();
        }
        return wrong + (path.getDlid() == 0 ? " has the dgid " + path.getDgid() : " has the dlid " + path.getDlid())
                + " in its ah_attr";
    }

    private Optional<String> fate(Life peer) {
        boolean endedTogether = own.facts().getEndNs() != 0
                && peer.facts().getEnding().startsWith("went")
                && peer.facts().getOwner().equals(own.facts().getOwner());
        return peer.endedBy(timeNs) && !endedTogether ? Optional.of(ending(peer, timeNs)) : Optional.empty();
    }

    static String ending(Life life, long timeNs) {
        return life.withOwner() + " " + life.facts().getEnding() + " "
                + Words.duration(timeNs - life.facts().getEndNs()) + " earlier";
    }

    private String differ(String field, Object value, Life peer, String peersField, Object peersValue) {
        return own + " has " + field + " " + value + ", but " + peer + " has " + peersField + " " + peersValue;
    }
}
