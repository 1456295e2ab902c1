package io.verbsim.agent.device.cxgb3;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.Device;
import io.verbsim.agent.device.Devices;
import io.verbsim.agent.device.adapter.Adapter;
import io.verbsim.agent.device.adapter.AdapterCq;
import io.verbsim.agent.device.adapter.AdapterQp;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.adapter.IwarpQp;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.agent.device.cxgb3.driver.Cxgb3DriverQp;
import io.verbsim.agent.device.cxgb3.format.CqEntry;
import io.verbsim.agent.device.cxgb3.format.Cxgb3Limits;
import io.verbsim.agent.device.driver.Driver;
import io.verbsim.agent.device.driver.DriverCq;
import io.verbsim.agent.device.format.QpSpec;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.memory.Arena;
import io.verbsim.agent.memory.Domain;
import io.verbsim.agent.memory.KeyTable;
import io.verbsim.agent.memory.Quota;
import io.verbsim.agent.memory.Registrar;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.QpState;
import io.verbsim.v1.QpType;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.Wc;
import io.verbsim.v1.WrFlag;
import io.verbsim.v1.WrOpcode;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;

/** One QP of a real device with its CQs and the node's key table, and no transport. */
final class Rig implements AutoCloseable, Adapter.Queues {
    static final int QP = 40;

    final Quota quota = new Quota("context", 8L << 30, null);
    final Arena rings = new Arena(quota, 1, () -> {});
    final Arena buffers = new Arena(quota, 100, () -> {});
    final Bench bench = new Bench(rings, buffers, Bench.INFINIBAND);
    final Device device = Devices.create(Cxgb3Limits.NAME, () -> 0);
    final KeyTable keys =
            new KeyTable(() -> 0, new SplittableRandom(1), device.adapter().keyScheme());
    final Registrar registrar = new Registrar(keys);
    final Domain pd = new Domain(Bench.PD, buffers);
    final StreamLog stream = new StreamLog();
    final boolean iwarp;
    final DriverCq cq;
    final AdapterCq cqAdapter;
    final Cxgb3DriverQp driver;
    final AdapterQp adapter;

    /** A QP of 8 sends and 15 receives in RTS. Its ring has 32 slots. */
    Rig(boolean kernel, boolean iwarp, int cqEntries) {
        this.iwarp = iwarp;
        bench.card = (offset, word) -> device.adapter().onDoorbell(offset, word, this);
        cq = device.driver().createCq(bench, 1, cqEntries);
        cqAdapter = device.adapter().createCq(rings, cq.layout());
        QpCap cap = QpCap.newBuilder().setMaxSendWr(8).setMaxInlineData(64).build();
        QpSpec spec = new QpSpec(QP, QpType.QP_TYPE_RC, Bench.PD, cap, false, operations(kernel), false);
        driver = (Cxgb3DriverQp) device.driver().createQp(bench, spec, new Driver.Attached(cq, cq, null));
        adapter = device.adapter().createQp(rings, driver.layout());
        bringUp();
    }

    /** With CRCs, without markers, and with no opening read. */
    static IwarpQp.Settings initiator(int tid, int readDepth) {
        return new IwarpQp.Settings(tid, 0, true, readDepth, readDepth, 1448, 0, true, false, false, false);
    }

    static Set<WrOpcode> operations(boolean kernel) {
        return kernel
                ? Set.copyOf(Cxgb3Limits.ATTRIBUTES.getOperationsList())
                : Set.of(WrOpcode.WR_OPCODE_SEND, WrOpcode.WR_OPCODE_RDMA_WRITE, WrOpcode.WR_OPCODE_RDMA_READ);
    }

    /** Where the CQ lies, being the first thing allocated. */
    static Ring cqRing(int entries) {
        return new Ring(1L << 34, entries, CqEntry.LENGTH);
    }

    static SendWr request(long id, WrOpcode opcode, boolean signaled) {
        return SendWr.newBuilder()
                .setWrId(id)
                .setOpcode(opcode)
                .setSendFlags(signaled ? WrFlag.WR_FLAG_SIGNALED_VALUE : 0)
                .build();
    }

    void reset() {
        adapter.reset();
        moveTo(QpState.QP_STATE_RESET);
        bringUp();
    }

    Cqe outcome(SendWqe wqe) {
        Cqe cqe = Bench.cqe(QP, true, wqe.index);
        cqe.iwarp = iwarp;
        cqe.opcode = wqe.opcode;
        cqe.byteLength = (int) wqe.data.totalLength();
        return cqe;
    }

    /** Posts the requests, and returns the successes that a transport would write for them. */
    List<Cqe> post(SendWr... requests) {
        driver.postSend(List.of(requests));
        List<Cqe> outcomes = new ArrayList<>();
        for (SendWqe wqe = new SendWqe(); adapter.nextSend(wqe); ) {
            outcomes.add(outcome(wqe));
        }
        return outcomes;
    }

    void write(Cqe cqe) {
        assertThat(cqAdapter.full()).isFalse();
        cqAdapter.write(cqe);
    }

    List<Wc> pollAll() {
        List<Wc> polled = new ArrayList<>();
        for (Wc.Builder next = Wc.newBuilder(); cq.peek(next.clear()); ) {
            polled.add(next.build());
        }
        cq.consume(polled.size());
        return polled;
    }

    @Override
    public void close() {
        rings.close();
        buffers.close();
    }

    @Override
    public void ringQp(int number, long word) {
        assertThat(number).isEqualTo(QP);
        adapter.onDoorbell(word);
    }

    @Override
    public void ringCq(int number, long word) {
        assertThat(number).isOne();
        cqAdapter.onDoorbell(word);
    }

    @Override
    public void ringSrq(int number, long word) {
        throw new AssertionError("cxgb3 has no SRQs");
    }

    private void bringUp() {
        moveTo(QpState.QP_STATE_INIT);
        if (iwarp) {
            adapter.iwarp().connect(initiator(1, 8), stream);
        } else {
            moveTo(QpState.QP_STATE_RTS);
        }
    }

    private void moveTo(QpState state) {
        adapter.onModified(state);
        driver.onModified(
                QpState.QP_STATE_RESET, QpAttr.newBuilder().setQpState(state).build());
    }
}
