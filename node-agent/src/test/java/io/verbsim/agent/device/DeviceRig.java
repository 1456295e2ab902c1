package io.verbsim.agent.device;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import io.verbsim.agent.device.adapter.Adapter;
import io.verbsim.agent.device.adapter.AdapterCq;
import io.verbsim.agent.device.adapter.AdapterQp;
import io.verbsim.agent.device.adapter.AdapterSrq;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.agent.device.driver.Driver;
import io.verbsim.agent.device.driver.DriverCq;
import io.verbsim.agent.device.driver.DriverQp;
import io.verbsim.agent.device.driver.DriverSrq;
import io.verbsim.agent.device.format.QpSpec;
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
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.LongSupplier;

/** A device as a node has it, on real arenas, which fault at any stray access. */
public class DeviceRig implements AutoCloseable, Adapter.Queues {
    public static final SendWr SEND =
            SendWr.newBuilder().setOpcode(WrOpcode.WR_OPCODE_SEND).build();

    private static final int CQ = 3;

    public final Quota ringQuota = new Quota("rig", 1L << 30, null);
    public final Arena rings = new Arena(ringQuota, 1, () -> {});
    public final Arena buffers = new Arena(new Quota("rig", 1L << 30, null), 1 << 20, () -> {});
    public final Bench bench;
    public final Device device;
    public final DriverCq cq;
    public final AdapterCq cqAdapter;
    public long nowNs;
    private final Map<Integer, Qp> qps = new HashMap<>();
    private final List<Srq> srqs = new ArrayList<>();
    private int nextQpNumber;

    public DeviceRig(Function<LongSupplier, Device> factory, PortAddress port, int cqEntries) {
        bench = new Bench(rings, buffers, port);
        device = factory.apply(() -> nowNs);
        bench.card = (offset, word) -> device.adapter().onDoorbell(offset, word, this);
        cq = device.driver().createCq(bench, CQ, cqEntries);
        cqAdapter = device.adapter().createCq(rings, cq.layout());
        nextQpNumber = device.adapter().traits().firstQpNumber();
    }

    public static QpCap cap(int wr, int sge, int inline) {
        return QpCap.newBuilder()
                .setMaxSendWr(wr)
                .setMaxSendSge(sge)
                .setMaxInlineData(inline)
                .setMaxRecvWr(wr)
                .setMaxRecvSge(sge)
                .build();
    }

    public Qp qp(QpType type, QpCap cap, boolean signalAll, Set<WrOpcode> operations) {
        return new Qp(new QpSpec(nextQpNumber++, type, Bench.PD, cap, signalAll, operations, false), null);
    }

    public Qp qpOn(DriverSrq srq) {
        return new Qp(
                new QpSpec(nextQpNumber++, QpType.QP_TYPE_RC, Bench.PD, cap(1, 1, 0), false, allOperations(), true),
                srq);
    }

    public Qp gsi(QpCap cap) {
        return new Qp(new QpSpec(1, QpType.QP_TYPE_UD, Bench.PD, cap, true, allOperations(), false), null);
    }

    public Set<WrOpcode> allOperations() {
        return Set.copyOf(device.adapter().attributes().getOperationsList());
    }

    public int addressHandle(AddressVector destination) {
        return bench.add(device.driver().createAh(bench, Bench.PD, destination));
    }

    @Override
    public void close() {
        rings.close();
        buffers.close();
    }

    public Srq srq(int maxWr, int maxSge) {
        DriverSrq driver = device.driver().createSrq(bench, srqs.size(), maxWr, maxSge);
        srqs.add(new Srq(driver, device.adapter().createSrq(rings, driver.layout())));
        return Iterables.getLast(srqs);
    }

    @Override
    public void ringQp(int number, long word) {
        qps.get(number).doorbells += qps.get(number).adapter.onDoorbell(word) ? 1 : 0;
    }

    @Override
    public void ringCq(int number, long word) {
        assertThat(number).isEqualTo(CQ);
        cqAdapter.onDoorbell(word);
    }

    @Override
    public void ringSrq(int number, long word) {
        srqs.get(number).adapter().onDoorbell(word);
    }

    public record Srq(DriverSrq driver, AdapterSrq adapter) {}

    public final class Qp {
        public final int number;
        public final DriverQp driver;
        public final AdapterQp adapter;
        public int doorbells;

        private Qp(QpSpec spec, DriverSrq srq) {
            number = spec.number();
            driver = device.driver().createQp(bench, spec, new Driver.Attached(cq, cq, srq));
            adapter = device.adapter().createQp(rings, driver.layout());
            qps.put(number, this);
        }

        public SendWqe fetch() {
            SendWqe wqe = new SendWqe();
            assertThat(adapter.nextSend(wqe)).as("the adapter finds a WQE").isTrue();
            return wqe;
        }

        public SendWqe postAndFetch(SendWr request) {
            driver.postSend(List.of(request));
            return fetch();
        }

        public Refusal refusalOf(SendWr request) {
            return Bench.refusalOf(() -> driver.postSend(List.of(request))).orElseThrow();
        }

        /** Writes a success, and returns whether that fires the CQ. */
        public boolean complete(SendWqe wqe) {
            Cqe cqe = Bench.cqe(number, true, wqe.index);
            cqe.opcode = wqe.opcode;
            return cqAdapter.write(cqe);
        }

        public void reset() {
            driver.onModified(
                    QpState.QP_STATE_ERR,
                    QpAttr.newBuilder().setQpState(QpState.QP_STATE_RESET).build());
            adapter.reset();
        }
    }
}
