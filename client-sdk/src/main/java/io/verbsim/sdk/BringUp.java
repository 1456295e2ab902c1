package io.verbsim.sdk;

import com.google.protobuf.Descriptors.FieldDescriptor;
import io.verbsim.v1.QpAttr;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** The steps from RESET to RTS: which attributes each takes for each type of QP, and their defaults. */
final class BringUp {
    private static final QpAttr DEFAULTS = QpAttributes.to(QueuePair.State.RTS)
            .pkeyIndex(0)
            .port(Context.PORT)
            .access(Access.REMOTE_WRITE, Access.REMOTE_READ, Access.REMOTE_ATOMIC)
            .qkey(QueuePair.DEFAULT_QKEY)
            .receivePsn(0)
            .sendPsn(0)
            .minRnrTimer(12)
            .timeout(14)
            .retryCount(7)
            .rnrRetry(7)
            .wire;

    private BringUp() {}

    /** The attributes that lead to a peer, under those that the caller chose. */
    static QpAttributes toward(QueuePair qp, Endpoint peer, QpAttributes chosen) {
        Endpoint own = qp.endpoint();
        if (qp.type() == QueuePair.Type.UD) {
            throw new IllegalStateException(qp + " is a UD QP, which has no peer: bring it up and address each send.");
        }
        if (own.linkLayer() != peer.linkLayer()) {
            throw new IllegalArgumentException(qp + " is on " + own.linkLayer() + " and its peer on " + peer.linkLayer()
                    + ", and frames never cross between link layers.");
        }
        int served =
                Math.min(peer.responderResources(), chosen.maxDestRdAtomic().orElse(Integer.MAX_VALUE));
        QpAttr derived = QpAttributes.none()
                .address(chosen.address().orElse(peer.address()))
                .destinationQp(peer.qpNumber())
                .pathMtu(Math.min(own.mtu(), peer.mtu()))
                .maxRdAtomic(Math.min(served, qp.pd().context().device().maxQpInitRdAtomic()))
                .wire;
        return new QpAttributes(derived.toBuilder().mergeFrom(chosen.wire).build());
    }

    /** With the same attributes at both ends, each must expect the PSN that it starts with itself. */
    static QpAttributes symmetric(QpAttributes chosen) {
        int psn = chosen.sendPsn().orElse(chosen.receivePsn().orElse(0));
        return chosen.sendPsn(psn).receivePsn(chosen.receivePsn().orElse(psn));
    }

    static void run(QueuePair qp, QueuePair.State from, QpAttributes chosen) {
        List<QueuePair.State> path =
                List.of(QueuePair.State.RESET, QueuePair.State.INIT, QueuePair.State.RTR, QueuePair.State.RTS);
        QueuePair.State to = chosen.state().orElse(QueuePair.State.RTS);
        if (path.indexOf(to) < 1) {
            throw new IllegalArgumentException("A QP is brought up to INIT, RTR or RTS, not to " + to + ".");
        }
        // INIT is entered again, so that a QP which holds early receives still gets the chosen rights.
        int first = from == QueuePair.State.INIT ? 1 : path.indexOf(from) + 1;
        if (first == 0 || first > path.indexOf(to)) {
            throw new IllegalStateException(
                    qp + " is in " + from + ", so it must be reset before it can be brought up to " + to + ".");
        }
        QpAttr all = defaults(qp, from).mergeFrom(chosen.wire).build();
        for (QueuePair.State state : path.subList(first, path.indexOf(to) + 1)) {
            QpAttr.Builder step = QpAttributes.to(state).wire.toBuilder();
            for (int number : fields(qp.type(), state)) {
                FieldDescriptor field = QpAttr.getDescriptor().findFieldByNumber(number);
                if (all.hasField(field)) {
                    step.setField(field, all.getField(field));
                }
            }
            qp.modify(new QpAttributes(step.build()));
        }
    }

    private static QpAttr.Builder defaults(QueuePair qp, QueuePair.State from) {
        Context context = qp.pd().context();
        DeviceInfo device = context.device();
        QpAttr.Builder defaults = DEFAULTS.toBuilder()
                .setPathMtuValue(Values.mtuCode(context.ownPort().activeMtu()))
                .setMaxDestRdAtomic(device.maxQpRdAtomic())
                .setMaxRdAtomic(Math.min(device.maxQpRdAtomic(), device.maxQpInitRdAtomic()));
        // What an earlier INIT has set stays.
        return from == QueuePair.State.RESET
                ? defaults
                : defaults.clearPkeyIndex().clearPortNum().clearQpAccessFlags().clearQkey();
    }

    /** The required attributes of each transition, as ibv_modify_qp(3) lists them. */
    private static List<Integer> fields(QueuePair.Type type, QueuePair.State state) {
        boolean connected = type != QueuePair.Type.UD;
        boolean reliable = type == QueuePair.Type.RC;
        List<Integer> fields = new ArrayList<>();
        if (state == QueuePair.State.INIT) {
            Collections.addAll(
                    fields,
                    QpAttr.PKEY_INDEX_FIELD_NUMBER,
                    QpAttr.PORT_NUM_FIELD_NUMBER,
                    connected ? QpAttr.QP_ACCESS_FLAGS_FIELD_NUMBER : QpAttr.QKEY_FIELD_NUMBER);
        } else if (state == QueuePair.State.RTR) {
            if (connected) {
                Collections.addAll(
                        fields,
                        QpAttr.AH_ATTR_FIELD_NUMBER,
                        QpAttr.PATH_MTU_FIELD_NUMBER,
                        QpAttr.DEST_QP_NUM_FIELD_NUMBER,
                        QpAttr.RQ_PSN_FIELD_NUMBER);
            }
            if (reliable) {
                Collections.addAll(fields, QpAttr.MAX_DEST_RD_ATOMIC_FIELD_NUMBER, QpAttr.MIN_RNR_TIMER_FIELD_NUMBER);
            }
        } else {
            fields.add(QpAttr.SQ_PSN_FIELD_NUMBER);
            if (reliable) {
                Collections.addAll(
                        fields,
                        QpAttr.TIMEOUT_FIELD_NUMBER,
                        QpAttr.RETRY_CNT_FIELD_NUMBER,
                        QpAttr.RNR_RETRY_FIELD_NUMBER,
                        QpAttr.MAX_RD_ATOMIC_FIELD_NUMBER);
            }
        }
        return fields;
    }
}
