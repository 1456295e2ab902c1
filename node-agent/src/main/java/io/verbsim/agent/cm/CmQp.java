package io.verbsim.agent.cm;

import io.verbsim.agent.verbs.Context;
import io.verbsim.agent.verbs.Node;
import io.verbsim.agent.verbs.Qp;
import io.verbsim.agent.verbs.VerbsCause;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpState;
import io.verbsim.v1.QpType;

/** The QP of a connection. */
record CmQp(int number, Qp qp) {
    /** Finds a QP that can be connected, or throws {@link Refused}. */
    CmQp(Context context, int number) {
        this(number, context.qps().get(number));
        if (qp.type() != QpType.QP_TYPE_RC) {
            throw Refused.invalid(
                    VerbsCause.BAD_VALUE,
                    "QP %d is %s, and the connection manager connects only RC QPs",
                    number,
                    Words.name(qp.type()));
        }
        if (qp.state() != QpState.QP_STATE_RESET && qp.state() != QpState.QP_STATE_INIT) {
            throw Refused.invalid(
                    CmCause.CONNECTION_STATE,
                    "QP %d is in %s, and must be reset before it can be connected",
                    number,
                    Words.name(qp.state()));
        }
        if (qp.onIwarp()) {
            throw Refused.invalid(
                    CmCause.CONNECTION_STATE,
                    "QP %d has had an iWARP connection, and must be reset before it can be connected",
                    number);
        }
        if (qp.watched()) {
            throw Refused.busy(VerbsCause.OBJECT_IN_USE, "QP %d is already being connected", number);
        }
    }

    /** The other end has no rights until the terms are agreed. */
    void init() {
        qp.modify(QpAttr.newBuilder()
                .setQpState(QpState.QP_STATE_INIT)
                .setPkeyIndex(0)
                .setPortNum(Node.PORT_NUMBER)
                .setQpAccessFlags(0)
                .build());
    }

    /** On iWARP it is the end of the connection that flushes. */
    void flush() {
        if (!qp.onIwarp()) {
            qp.modify(QpAttr.newBuilder().setQpState(QpState.QP_STATE_ERR).build());
        }
    }

    /** Why the QP did not take a step of its connection. */
    Reason lost(Refused refused) {
        return Reason.of(
                CmCause.QP_LOST,
                "QP %d could not be connected: %s",
                number,
                refused.refusal().getSentence());
    }
}
