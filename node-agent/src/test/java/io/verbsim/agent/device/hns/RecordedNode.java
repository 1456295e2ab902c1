package io.verbsim.agent.device.hns;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.verbsim.agent.device.Device;
import io.verbsim.agent.device.DeviceRig;
import io.verbsim.agent.device.Devices;
import io.verbsim.agent.hosted.HostedContext;
import io.verbsim.agent.hosted.HostedCq;
import io.verbsim.agent.hosted.HostedNode;
import io.verbsim.agent.hosted.HostedQp;
import io.verbsim.agent.verbs.Node;
import io.verbsim.agent.verbs.NodeLimits;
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
    final HostedContext context;
    final int pd;
    final VirtualClock clock = new VirtualClock();
    final HostedCq sendCq;
    final HostedCq recvCq;

    private final Node node;

    RecordedNode() {
        Device device = Devices.create("hns", clock::nowNs);
        node = new Node(
                device.adapter(),
                LinkLayer.ETHERNET,
                false,
                NodeLimits.DEFAULT,
                clock,
                new SplittableRandom(1),
                IncidentRecord.Builder::build,
                new SimpleMeterRegistry());
        node.linkUp(RecordedCard.PORT, null);
        context = new HostedNode(node, device).open(() -> {});
        pd = context.allocPd().getPd();
        sendCq = createCq();
        recvCq = createCq();
    }

    private HostedCq createCq() {
        return context.createCq(CreateCqRequest.newBuilder().setCqe(1).build(), false);
    }

    HostedQp createQp(QpType type, QpCap cap) {
        return context.qp(context.createQp(CreateQpRequest.newBuilder()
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
    HostedQp createQp(QpType type, QpState state) {
        HostedQp qp = createQp(type, DeviceRig.cap(1, 1, 0));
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
