package io.verbsim.agent.hosted;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.Device;
import io.verbsim.agent.device.DeviceRig;
import io.verbsim.agent.device.Devices;
import io.verbsim.agent.verbs.Node;
import io.verbsim.agent.verbs.NodeLimits;
import io.verbsim.runtime.time.VirtualClock;
import io.verbsim.v1.CreateCqRequest;
import io.verbsim.v1.CreateQpRequest;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpState;
import io.verbsim.v1.QpType;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.Wc;
import io.verbsim.v1.WrOpcode;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.PortAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

final class HostedContextTest {
    private final VirtualClock clock = new VirtualClock();
    private Node node;
    private HostedContext context;
    private HostedCq cq;
    private HostedQp qp;

    @AfterEach
    void close() {
        node.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"mlx4", "hns", "cxgb3"})
    void doorbellsThatNameNoQueueOfTheContextAreIgnored(String device) {
        open(device);
        SplittableRandom random = new SplittableRandom(1);
        for (int offset = 0; offset < 4096; offset += Integer.BYTES) {
            context.verbs().ring(offset, random.nextLong() | 0x0040_0000_0040_0000L);
        }
        qp.postRecv(List.of(RecvWr.newBuilder().setWrId(7).build()));
        qp.modify(to(QpState.QP_STATE_ERR).build());

        assertThat(cq.poll(9)).map(Wc::getWrId).containsExactly(7L);
    }

    @Test
    void moveThatADriverAsksForWaitsUntilTheDriverHasReturned() {
        open("hns");
        context.services.moveToError(qp.verbs().number());
        assertThat(qp.verbs().state()).isEqualTo(QpState.QP_STATE_INIT);

        context.services.afterDriverCall();
        assertThat(qp.verbs().state()).isEqualTo(QpState.QP_STATE_ERR);
    }

    @Test
    void refusedPartOfAChainIsNotAwaited() {
        open("mlx4");
        List<Long> postedNs = new ArrayList<>();
        context.verbs().cqs().get(cq.number()).divert((entry, reason) -> postedNs.add(entry.postedNs), cq.driver);
        qp.modify(to(QpState.QP_STATE_ERR).build());
        SendWr send = SendWr.newBuilder().setOpcode(WrOpcode.WR_OPCODE_SEND).build();
        SendWr unknown = SendWr.newBuilder().setOpcodeValue(99).build();

        clock.advanceTo(10);
        assertThat(Bench.refusalOf(() -> qp.postSend(List.of(send, unknown, send))))
                .isPresent();
        clock.advanceTo(20);
        qp.postSend(List.of(send));
        clock.advanceTo(30);

        assertThat(postedNs).containsExactly(10L, 20L);
    }

    /** Leaves an RC QP in INIT, on a node without a link. */
    private void open(String name) {
        Device device = Devices.create(name, clock::nowNs);
        node = new Node(
                device.adapter(),
                LinkLayer.ETHERNET,
                false,
                NodeLimits.DEFAULT,
                clock,
                new SplittableRandom(1),
                IncidentRecord.Builder::build,
                new SimpleMeterRegistry());
        node.linkUp(PortAddress.ethernet(1, 0x0a00_0001, 0), null);
        context = new HostedNode(node, device).open(() -> {});
        cq = context.createCq(CreateCqRequest.newBuilder().setCqe(16).build(), false);
        qp = context.qp(context.createQp(CreateQpRequest.newBuilder()
                        .setPd(context.allocPd().getPd())
                        .setQpType(QpType.QP_TYPE_RC)
                        .setSendCq(cq.number())
                        .setRecvCq(cq.number())
                        .setCap(DeviceRig.cap(4, 1, 0))
                        .build())
                .getQpNum());
        qp.modify(to(QpState.QP_STATE_INIT)
                .setPkeyIndex(0)
                .setPortNum(1)
                .setQpAccessFlags(0)
                .build());
    }

    private static QpAttr.Builder to(QpState state) {
        return QpAttr.newBuilder().setQpState(state);
    }
}
