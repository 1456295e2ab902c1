package io.verbsim.agent.verbs;

import io.verbsim.agent.transport.Port;
import io.verbsim.agent.transport.ib.IbQp;
import io.verbsim.agent.transport.ib.QpContext;
import io.verbsim.agent.transport.iwarp.IwarpTransport;
import io.verbsim.v1.AhAttr;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpState;
import io.verbsim.wire.AddressVector;
import org.jspecify.annotations.Nullable;

/** Translates between the API's {@link QpAttr} and a QP's transport. */
final class TransportAttributes {
    private final IbQp qp;

    /** All that was set since the last reset, since a query returns only those attributes, and as they were given. */
    private QpAttr given = QpAttr.getDefaultInstance();

    TransportAttributes(IbQp qp) {
        this.qp = qp;
    }

    static QpAttr query(IwarpTransport qp) {
        return QpAttr.newBuilder()
                .setQpState(qp.state())
                .setAhAttr(AhAttr.newBuilder().setDgid(qp.endpoints().peer().toString()))
                .setMaxRdAtomic(qp.terms().ord())
                .setMaxDestRdAtomic(qp.terms().ird())
                .build();
    }

    QpAttr given() {
        return given;
    }

    /** The attributes in force, with the state and the next PSNs. */
    QpAttr query() {
        QpAttr.Builder now = given.toBuilder().setQpState(qp.state());
        if (now.hasSqPsn()) {
            now.setSqPsn(qp.sendPsn());
        }
        if (now.hasRqPsn()) {
            now.setRqPsn(qp.receivePsn());
        }
        return now.build();
    }

    /** Applies a legal change. The path is that of its address vector, if it has one. */
    void modify(QpState next, QpAttr change, @Nullable AddressVector path) {
        if (next == QpState.QP_STATE_RESET) {
            given = QpAttr.getDefaultInstance();
            qp.reset();
            return;
        }
        if (next == QpState.QP_STATE_ERR) {
            qp.enterError("it was moved there by a call", null);
            return;
        }
        QpAttr.Builder merged = given.toBuilder();
        given = (change.hasAhAttr() ? merged.clearAhAttr() : merged)
                .mergeFrom(change)
                .clearEnSqdAsyncNotify()
                .build();
        if (change.hasRqPsn()) {
            qp.receivePsn(change.getRqPsn());
        }
        if (change.hasSqPsn()) {
            qp.sendPsn(change.getSqPsn());
        }
        qp.modify(next, context(path != null ? path : qp.context().path()), change.getEnSqdAsyncNotify());
    }

    private QpContext context(AddressVector path) {
        return new QpContext(
                path,
                given.hasDestQpNum() ? given.getDestQpNum() : QpContext.UNCONNECTED,
                given.hasPathMtu() ? Port.mtuBytes(given.getPathMtu()) : Port.MAX_MTU,
                given.getQkey(),
                given.getQpAccessFlags(),
                given.getMaxDestRdAtomic(),
                given.getMinRnrTimer(),
                given.getMaxRdAtomic(),
                given.getTimeout(),
                given.getRetryCnt(),
                given.getRnrRetry());
    }
}
