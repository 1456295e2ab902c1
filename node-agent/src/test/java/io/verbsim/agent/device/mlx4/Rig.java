package io.verbsim.agent.device.mlx4;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.agent.device.AdapterCq;
import io.verbsim.agent.device.AdapterQp;
import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.Cqe;
import io.verbsim.agent.device.Device;
import io.verbsim.agent.device.DriverCq;
import io.verbsim.agent.device.DriverQp;
import io.verbsim.agent.device.DriverSrq;
import io.verbsim.agent.device.QpSpec;
import io.verbsim.agent.device.SendWqe;
import io.verbsim.agent.memory.Arena;
import io.verbsim.agent.memory.Quota;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.QpState;
import io.verbsim.v1.QpType;
import io.verbsim.v1.Refusal;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.WrOpcode;
import io.verbsim.wire.AddressVector;
import io.verbsim.wire.PortAddress;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** The device as a node has it, on real arenas, which fault at any stray access. */
final class Rig implements AutoCloseable {
    static final Set<WrOpcode> ALL = Set.copyOf(Mlx4Limits.ATTRIBUTES.getOperationsList());
    static final Set<WrOpcode> USER = ALL.stream()
            .filter(operation -> !operation.name().matches(".*(MASKED|FAST_REG).*"))
            .collect(Collectors.toUnmodifiableSet());
    static final SendWr SEND =
            SendWr.newBuilder().setOpcode(WrOpcode.WR_OPCODE_SEND).build();

    final Quota ringQuota = new Quota("rig", 1L << 30, null);
    final Arena rings = new Arena(ringQuota, 1, () -> {});
    final Arena buffers = new Arena(new Quota("rig", 1L << 30, null), 1 << 20, () -> {});
    final Bench bench;
    final Device device;
    final DriverCq cq;
    final AdapterCq cqAdapter;
    long nowNs;
    private int nextQpNumber;

    Rig() {
        this(Bench.INFINIBAND, Mlx4Config.CONNECTX_3_PRO, 255);
    }

    Rig(PortAddress port, Mlx4Config config, int cqEntries) {
        bench = new Bench(rings, buffers, port);
        device = new Mlx4Device(config, () -> nowNs);
        Device.Ends<DriverCq, AdapterCq> ends = device.createCq(bench, 3, cqEntries);
        cq = ends.driver();
        cqAdapter = ends.adapter();
        nextQpNumber = device.firstQpNumber();
    }

    static QpCap cap(int wr, int sge, int inline) {
        return QpCap.newBuilder()
                .setMaxSendWr(wr)
                .setMaxSendSge(sge)
                .setMaxInlineData(inline)
                .setMaxRecvWr(wr)
                .setMaxRecvSge(sge)
                .build();
    }

    Qp qp(QpType type, QpCap cap, boolean signalAll, Set<WrOpcode> operations) {
        return new Qp(new QpSpec(nextQpNumber++, type, Bench.PD, cap, signalAll, operations, cq, cq, null));
    }

    Qp qpOn(DriverSrq srq) {
        return new Qp(new QpSpec(nextQpNumber++, QpType.QP_TYPE_RC, Bench.PD, cap(1, 1, 0), false, ALL, cq, cq, srq));
    }

    Qp gsi(QpCap cap) {
        return new Qp(new QpSpec(1, QpType.QP_TYPE_UD, Bench.PD, cap, true, ALL, cq, cq, null));
    }

    int addressHandle(AddressVector destination) {
        return bench.add(device.createAh(bench, Bench.PD, destination));
    }

    @Override
    public void close() {
        rings.close();
        buffers.close();
    }

    final class Qp {
        final int number;
        final DriverQp driver;
        final AdapterQp adapter;
        final QpLayout layout;
        int doorbells;

        private Qp(QpSpec spec) {
            Device.Ends<DriverQp, AdapterQp> ends = device.createQp(bench, spec, () -> doorbells++);
            number = spec.number();
            driver = ends.driver();
            adapter = ends.adapter();
            layout = ((Mlx4DriverQp) driver).profile().layout();
        }

        SendWqe fetch() {
            SendWqe wqe = new SendWqe();
            assertThat(adapter.nextSend(wqe)).as("the adapter finds a WQE").isTrue();
            return wqe;
        }

        SendWqe postAndFetch(SendWr request) {
            driver.postSend(List.of(request));
            return fetch();
        }

        Refusal refusalOf(SendWr request) {
            return Bench.refusalOf(() -> driver.postSend(List.of(request))).orElseThrow();
        }

        /** Writes a success, and returns whether that fires the CQ. */
        boolean complete(SendWqe wqe) {
            Cqe cqe = Bench.cqe(number, true, wqe.index);
            cqe.opcode = wqe.opcode;
            return cqAdapter.write(cqe);
        }

        void reset() {
            driver.onModified(
                    QpState.QP_STATE_ERR,
                    QpAttr.newBuilder().setQpState(QpState.QP_STATE_RESET).build());
            adapter.reset();
        }
    }
}
