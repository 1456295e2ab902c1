package io.verbsim.agent.hosted.connection;

import io.verbsim.agent.cm.CmCause;
import io.verbsim.agent.cm.CmId;
import io.verbsim.agent.cm.CmParams;
import io.verbsim.agent.cm.QpAttributes;
import io.verbsim.agent.cm.Route;
import io.verbsim.agent.hosted.HostedContext;
import io.verbsim.agent.hosted.HostedQp;
import io.verbsim.agent.verbs.Node;
import io.verbsim.agent.verbs.Qp;
import io.verbsim.agent.verbs.VerbsCause;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.AhAttr;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpState;
import io.verbsim.v1.QpType;

/** The QP of a connection, and the changes of state that librdmacm makes to it. */
record CmQp(int number, HostedQp hosted, Qp qp) {
    /** Finds a QP that can be connected, or throws {@link Refused}. */
    CmQp(HostedContext context, int number) {
        this(number, context.qp(number), context.qp(number).verbs());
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

    static AhAttr.Builder address(Route route) {
        return AhAttr.newBuilder().setDgid(route.gid()).setDlid(route.lid());
    }

    /** Moves it to INIT, where the other end has no rights until the terms are agreed. */
    void attach(CmId id, Qp.Watcher watcher) {
        hosted.modify(QpAttr.newBuilder()
                .setQpState(QpState.QP_STATE_INIT)
                .setPkeyIndex(0)
                .setPortNum(Node.PORT_NUMBER)
                .setQpAccessFlags(0)
                .build());
        qp.watch(watcher);
        id.useQp(number, qp.srqNumber().isPresent(), qp::offload);
    }

    void readyToReceive(QpAttributes attributes, CmParams own) {
        QpAttributes.ReadyToReceive rtr = attributes.rtr();
        int served = Math.min(own.responderResources(), rtr.maxDestRdAtomic());
        hosted.modify(QpAttr.newBuilder()
                .setQpState(QpState.QP_STATE_RTR)
                .setAhAttr(address(rtr.route()).setFlowLabel(rtr.flowLabel()).setTrafficClass(rtr.trafficClass()))
                .setPathMtuValue(rtr.pathMtuCode())
                .setDestQpNum(rtr.destQpNumber())
                .setRqPsn(rtr.rqPsn())
                .setMaxDestRdAtomic(served)
                .setMinRnrTimer(QpAttributes.MIN_RNR_TIMER)
                .setQpAccessFlags(QpAttributes.accessFlags(served))
                .build());
    }

    /** A QP that its first packet has moved to ERR stays there, and the connection is established all the same. */
    void readyToSend(QpAttributes attributes, CmParams own) {
        QpAttributes.ReadyToSend rts = attributes.rts();
        if (qp.state() != QpState.QP_STATE_ERR) {
            hosted.modify(QpAttr.newBuilder()
                    .setQpState(QpState.QP_STATE_RTS)
                    .setSqPsn(rts.sqPsn())
                    .setTimeout(own.ackTimeout())
                    .setRetryCnt(rts.retryCount())
                    .setRnrRetry(rts.rnrRetry())
                    .setMaxRdAtomic(Math.min(own.initiatorDepth(), rts.maxRdAtomic()))
                    .build());
        }
    }

    /** On iWARP it is the end of the stream that flushes. */
    void detach(boolean flush) {
        if (flush && !qp.onIwarp()) {
            hosted.modify(QpAttr.newBuilder().setQpState(QpState.QP_STATE_ERR).build());
        }
        qp.watch(null);
    }
}
