package io.verbsim.agent.verbs;

import static io.verbsim.v1.QpState.QP_STATE_ERR;
import static io.verbsim.v1.QpState.QP_STATE_INIT;
import static io.verbsim.v1.QpState.QP_STATE_RESET;
import static io.verbsim.v1.QpState.QP_STATE_RTR;
import static io.verbsim.v1.QpState.QP_STATE_RTS;
import static io.verbsim.v1.QpState.QP_STATE_SQD;
import static io.verbsim.v1.QpState.QP_STATE_SQE;

import com.google.common.base.Splitter;
import com.google.protobuf.Descriptors.FieldDescriptor;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpState;
import io.verbsim.v1.QpType;
import java.util.List;

/** The changes of state that a call may make, and the attributes that each needs or allows. */
final class QpTransitions {
    /** Attributes go by their names in {@link QpAttr}. Each type of QP takes those of a list that it has at all. */
    private record Transition(QpState from, QpState to, List<String> required, List<String> optional) {
        Transition(QpState from, QpState to, String required, String optional) {
            this(from, to, names(required), names(optional));
        }
    }

    private static final String INITIAL = "pkey_index port_num qkey qp_access_flags";
    private static final String RUNNING = "qkey qp_access_flags min_rnr_timer";
    private static final String REQUESTER = "timeout retry_cnt rnr_retry max_rd_atomic";

    private static final List<Transition> TRANSITIONS = List.of(
            new Transition(QP_STATE_RESET, QP_STATE_INIT, INITIAL, ""),
            new Transition(QP_STATE_INIT, QP_STATE_INIT, "", INITIAL),
            new Transition(
                    QP_STATE_INIT,
                    QP_STATE_RTR,
                    "ah_attr path_mtu dest_qp_num rq_psn max_dest_rd_atomic min_rnr_timer",
                    "pkey_index qkey qp_access_flags"),
            new Transition(QP_STATE_RTR, QP_STATE_RTS, "sq_psn " + REQUESTER, RUNNING),
            new Transition(QP_STATE_RTS, QP_STATE_RTS, "", RUNNING),
            new Transition(QP_STATE_RTS, QP_STATE_SQD, "", "en_sqd_async_notify"),
            new Transition(
                    QP_STATE_SQD, QP_STATE_SQD, "", INITIAL + " ah_attr max_dest_rd_atomic min_rnr_timer " + REQUESTER),
            new Transition(QP_STATE_SQD, QP_STATE_RTS, "", RUNNING),
            new Transition(QP_STATE_SQE, QP_STATE_RTS, "", RUNNING));

    private static final List<String> DATAGRAM_ONLY = names("qkey");
    private static final List<String> CONNECTED_ONLY = names("qp_access_flags ah_attr path_mtu dest_qp_num rq_psn");
    private static final List<String> RELIABLE_ONLY = names("max_dest_rd_atomic min_rnr_timer " + REQUESTER);

    private QpTransitions() {}

    /** Returns the next state, or refuses the change. */
    static QpState check(QpType type, QpState from, QpAttr change) {
        Checks.atMost("qp_state", change.getQpStateValue(), QpState.QP_STATE_ERR_VALUE);
        QpState to = change.hasQpState() ? change.getQpState() : from;
        Transition transition = find(from, to);
        String step = "a " + Words.name(type) + " QP going from " + Words.name(from) + " to " + Words.name(to);
        List<String> given = change.toBuilder().clearQpState().getAllFields().keySet().stream()
                .map(FieldDescriptor::getName)
                .toList();
        List<String> missing = transition.required().stream()
                .filter(name -> has(type, name) && !given.contains(name))
                .toList();
        if (!missing.isEmpty()) {
            throw Refused.invalid(VerbsCause.MISSING_ATTRIBUTE, "%s needs %s", step, String.join(", ", missing));
        }
        List<String> foreign = given.stream()
                .filter(name -> !has(type, name)
                        || !(transition.required().contains(name)
                                || transition.optional().contains(name)))
                .toList();
        if (!foreign.isEmpty()) {
            throw Refused.invalid(
                    VerbsCause.FOREIGN_ATTRIBUTE, "%s does not take %s", step, String.join(", ", foreign));
        }
        return to;
    }

    private static Transition find(QpState from, QpState to) {
        if (to == QP_STATE_RESET || (to == QP_STATE_ERR && from != QP_STATE_RESET)) {
            return new Transition(from, to, "", "");
        }
        return TRANSITIONS.stream()
                .filter(transition -> transition.from() == from && transition.to() == to)
                .findFirst()
                .orElseThrow(() -> Refused.invalid(
                        VerbsCause.ILLEGAL_TRANSITION,
                        "a QP cannot go from %s to %s",
                        Words.name(from),
                        Words.name(to)));
    }

    private static boolean has(QpType type, String attribute) {
        if (type == QpType.QP_TYPE_UD) {
            return !CONNECTED_ONLY.contains(attribute) && !RELIABLE_ONLY.contains(attribute);
        }
        return !DATAGRAM_ONLY.contains(attribute) && (type == QpType.QP_TYPE_RC || !RELIABLE_ONLY.contains(attribute));
    }

    private static List<String> names(String list) {
        return Splitter.on(' ').omitEmptyStrings().splitToList(list);
    }
}
