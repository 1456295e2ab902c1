package io.verbsim.agent.device.hns;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.verbsim.agent.device.DeviceRig;
import io.verbsim.agent.verbs.Context;
import io.verbsim.agent.verbs.Cq;
import io.verbsim.agent.verbs.Node;
import io.verbsim.agent.verbs.NodeLimits;
import io.verbsim.agent.verbs.Qp;
import io.verbsim.runtime.time.VirtualClock;
import io.verbsim.v1.AhAttr;
import io.verbsim.v1.CreateCqRequest;
import io.verbsim.v1.CreateQpRequest;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.PathMtu;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.QpState;
import io.verbsim.v1.QpType;
import io.verbsim.wire.LinkLayer;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** A whole node without a link, whose CQs are polled by calls. */
final class RecordedNode implements AutoCloseable {
    final Context context;
    final int pd;
    final VirtualClock clock = new VirtualClock();
    final Cq sendCq;
    final Cq recvCq;

    private final Node node;

    RecordedNode() {
        node = new Node(
                new HnsDevice(clock::nowNs),
                LinkLayer.ETHERNET,
                false,
                NodeLimits.VIRTUAL,
                clock,
                new SplittableRandom(1),
                IncidentRecord.Builder::build,
                new SimpleMeterRegistry());
        node.linkUp(RecordedCard.PORT, null);
        context = node.open(() -> {});
        pd = context.keys().allocPd().getPd();
        sendCq = createCq();
        recvCq = createCq();
    }

    private Cq createCq() {
        return context.cqs()
                .get(context.cqs()
                        .create(CreateCqRequest.newBuilder().setCqe(1).build(), false)
                        .getCq());
    }

    Qp createQp(QpType type, QpCap cap) {
        return context.qps()
                .get(context.qps()
                        .create(CreateQpRequest.newBuilder()
                                .setPd(pd)
                                .setQpType(type)
                                .setSendCq(sendCq.number())
                                .setRecvCq(recvCq.number())
                                .setCap(cap)
                                .addAllOperations(Rig.UNMASKED)
                                .build())
                        .getQpNum());
    }

    /** A QP in RESET, INIT or RTR. */
    Qp createQp(QpType type, QpState state) {
        Qp qp = createQp(type, DeviceRig.cap(1, 1, 0));
        QpAttr.Builder init = QpAttr.newBuilder()
                .setQpState(QpState.QP_STATE_INIT)
                .setPkeyIndex(0)
                .setPortNum(1);
        QpAttr.Builder rtr = QpAttr.newBuilder().setQpState(QpState.QP_STATE_RTR);
        if (type == QpType.QP_TYPE_UD) {
            init.setQkey(1);
        } else {
            init.setQpAccessFlags(0);
            rtr.setAhAttr(AhAttr.newBuilder().setDgid("10.0.0.2"))
                    .setPathMtu(PathMtu.PATH_MTU_1024)
                    .setDestQpNum(9)
                    .setRqPsn(0)
                    .setMaxDestRdAtomic(1)
                    .setMinRnrTimer(1);
        }
        Stream.of(init, rtr).limit(state.getNumber()).forEach(change -> qp.modify(change.build()));
        return qp;
    }

    @Override
    public void close() {
        node.close();
    }
}
