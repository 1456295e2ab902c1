package io.verbsim.agent.verbs;

import io.verbsim.agent.device.dump.QueueView;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.QpState;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the queues of a context wait for. */
final class Waits {
    /** A QP that is retrying has not hung unless it has done so for this long, or its program was killed meanwhile. */
    private static final long HUNG_NS = TimeUnit.SECONDS.toNanos(1);

    private Waits() {}

    /** What shows that a QP is stuck, whatever its owner does. */
    static Stream<IncidentRecord.Builder> stalls(Qp qp) {
        return Stream.of(qp.transport().stall(), fullOfUnsignaled(qp)).filter(Objects::nonNull);
    }

    /** The request that is still being retried as its QP ends, if that is worth remembering. */
    static Optional<IncidentRecord.Builder> unfinished(Qp qp, long nowNs, boolean killed) {
        return Optional.ofNullable(qp.transport().stall())
                .filter(stall ->
                        stall.hasSince() && (killed || nowNs - Journal.nanoseconds(stall.getSince()) >= HUNG_NS));
    }

    /** What an idle program may be waiting for on a QP that is not stuck. */
    static Optional<IncidentRecord.Builder> idle(Qp qp, long idleNs) {
        QpState state = qp.state();
        if (state == QpState.QP_STATE_RESET
                || state == QpState.QP_STATE_ERR
                || qp.infiniband.sending()
                || stalls(qp).findAny().isPresent()
                || qp.cqs().anyMatch(cq -> cq.unpolled() > 0)) {
            return Optional.empty();
        }
        QueueView.OfQp view = Inspection.shown(qp.view);
        Srq srq = qp.uses().srq();
        int sends = view.outstandingSends();
        int receives = srq == null
                ? view.outstandingReceives()
                : Inspection.shown(srq.view).outstanding();
        String unsignaled = "no completion will come for its last " + Words.count(sends, "send")
                + ", done without IBV_SEND_SIGNALED";
        Reason reason = null;
        if (sends > 0 && state != QpState.QP_STATE_RTS) {
            reason = Reason.of(
                    VerbsCause.NOT_READY_TO_SEND,
                    "it has %s posted, but is in %s, and sends only in RTS",
                    Words.count(sends, "send"),
                    Words.name(state));
        } else if (qp.awaitsDoorbell()) {
            reason = Reason.of(
                    VerbsCause.NOT_READY_TO_SEND,
                    "it has %s from before it reached RTS, whose doorbell the card has dropped; post only in RTS",
                    Words.count(sends, "send"));
        } else if (receives > 0) {
            reason = Reason.of(
                    VerbsCause.WAITING_FOR_MESSAGE,
                    "it has %s posted%s, and nothing has come for %s%s",
                    Words.count(receives, "receive"),
                    state == QpState.QP_STATE_INIT ? " but is still in INIT" : "",
                    Words.duration(idleNs),
                    sends > 0 ? "; " + unsignaled : "");
        } else if (sends > 0) {
            reason = new Reason(VerbsCause.UNSIGNALED_SENDS, unsignaled);
        }
        return Optional.ofNullable(reason)
                .map(found -> found.toIncident(IncidentKind.INCIDENT_KIND_STALL).setQpNum(qp.number()));
    }

    private static IncidentRecord.@Nullable Builder fullOfUnsignaled(Qp qp) {
        QueueView.OfQp sends = Inspection.shown(qp.view);
        if (qp.state() == QpState.QP_STATE_ERR || !sends.fullOfUnsignaled() || sends.outstandingSends() == 0) {
            return null;
        }
        return Reason.of(
                        VerbsCause.UNSIGNALED_QUEUE_FULL,
                        "its send queue is full of %d unsignaled requests, whose slots only a later signaled one could free",
                        sends.outstandingSends())
                .toIncident(IncidentKind.INCIDENT_KIND_STALL)
                .setQpNum(qp.number());
    }
}
