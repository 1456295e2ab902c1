package io.verbsim.agent.device.hns;

import static io.verbsim.agent.device.Vectors.word;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.SparseMemory;
import io.verbsim.agent.device.Vectors;
import io.verbsim.agent.device.driver.Driver;
import io.verbsim.agent.device.driver.WorkQueue;
import io.verbsim.agent.device.format.QpSpec;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.device.hns.adapter.HnsAdapterCq;
import io.verbsim.agent.device.hns.adapter.HnsAdapterQp;
import io.verbsim.agent.device.hns.adapter.HnsAdapterSrq;
import io.verbsim.agent.device.hns.adapter.WqeReader;
import io.verbsim.agent.device.hns.driver.HnsDriverCq;
import io.verbsim.agent.device.hns.driver.HnsDriverQp;
import io.verbsim.agent.device.hns.driver.HnsDriverSrq;
import io.verbsim.agent.device.hns.driver.QpProfile;
import io.verbsim.agent.device.hns.format.CqEntry;
import io.verbsim.agent.device.hns.format.CqLayout;
import io.verbsim.agent.device.hns.format.Doorbell;
import io.verbsim.agent.device.hns.format.HnsLimits;
import io.verbsim.agent.device.hns.format.QpGeometry;
import io.verbsim.agent.device.hns.format.QpLayout;
import io.verbsim.agent.device.hns.format.ScatterList;
import io.verbsim.agent.device.hns.format.SrqLayout;
import io.verbsim.agent.device.hns.format.WqeCopy;
import io.verbsim.v1.AhAttr;
import io.verbsim.v1.PathMtu;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.QpState;
import io.verbsim.v1.QpType;
import io.verbsim.v1.RecvWr;
import io.verbsim.wire.PortAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** Both ends of a CQ, a QP and perhaps an SRQ, with the geometry and the counters of a recorded case. */
final class RecordedCard {
    static final PortAddress PORT = PortAddress.ethernet(1, 0x0a00_0001, 0);

    private static final int DEPTH = 64;

    /** Where the next allocations of ring memory are to be. */
    final Deque<Long> nextAddresses = new ArrayDeque<>();

    final SparseMemory buffers = new SparseMemory();
    final Bench bench = new Bench(new Rings(), buffers, PORT);
    final List<Long> doorbells = bench.doorbells;
    final CqLayout cqLayout;
    final HnsDriverCq cq;
    final HnsAdapterCq cqAdapter;
    final QpLayout layout;
    final HnsDriverQp qp;
    final HnsAdapterQp qpAdapter;
    SrqLayout srqLayout;
    HnsDriverSrq srq;
    HnsAdapterSrq srqAdapter;

    /** Every queue starts empty, at its tail. */
    RecordedCard(JsonNode recorded) {
        bench.card = (offset, word) -> assertThat(offset).isEqualTo(0x230);
        JsonNode ring = recorded.path("cq");
        CqLayout allocated = CqLayout.allocate(
                bench.rings(), word(ring.path("cqn")), ring.path("depth").asInt(DEPTH));
        int consumer = word(ring.path("ci"));
        cqLayout = new CqLayout(
                allocated.number(),
                new Ring(allocated.ring().address(), ring.path("depth").asInt(DEPTH), CqEntry.LENGTH),
                ring.path("record_db").asBoolean(true) ? allocated.record() : Doorbell.NO_RECORD);
        for (int index = consumer; index != consumer + cqLayout.ring().slots(); index++) {
            bench.storeInRing(
                    cqLayout.ring().addressOf(index),
                    new byte[] {(byte) (cqLayout.ring().onOddLap(index) ? 0x80 : 0)});
        }
        cq = new HnsDriverCq(bench, cqLayout, new CqEntry(), consumer, () -> 0);
        cqAdapter = new HnsAdapterCq(bench.rings(), cqLayout, consumer);
        if (recorded.has("srq")) {
            createSrq(recorded.get("srq"));
        }

        QpSpec spec = new QpSpec(
                word(recorded.at("/qp/qpn")),
                Recorded.type(recorded),
                word(recorded.at("/qp/pdn")),
                QpCap.getDefaultInstance(),
                recorded.at("/qp/sig_all").asBoolean(),
                recorded.at("/sq/ext_per_wqe").asInt() > 0
                        ? Set.copyOf(HnsLimits.ATTRIBUTES.getOperationsList())
                        : Rig.UNMASKED,
                srq != null);
        QpProfile profile = QpProfile.allocate(
                bench, spec, geometry(recorded), recorded.at("/rq/record_db").asBoolean(true));
        layout = profile.layout();
        Recorded.assertWord(recorded.path("sq"), "ext_slots", layout.ext().slots());
        qp = new HnsDriverQp(profile, new Driver.Attached(cq, cq, srq), new WqeCopy(), new ScatterList());
        qpAdapter = new HnsAdapterQp(bench.rings(), layout, new WqeReader(), new ScatterList());
        qp.sends.startAt(word(recorded.at("/sq/tail")), word(recorded.at("/sq/ext_head")));
        qp.ownReceives.startAt(word(recorded.at("/rq/tail")));
        qpAdapter.startAt(word(recorded.at("/sq/head")), word(recorded.at("/rq/head")));
        qp.onModified(QpState.QP_STATE_RESET, attributes(recorded));
    }

    /** Has the driver count requests as outstanding, without any trace in the rings. */
    static void occupy(WorkQueue queue, JsonNode counters) {
        while (queue.posted() != word(counters.get("head"))) {
            queue.post(0);
        }
    }

    /** Fills the SRQ with these wr_ids by slot, and then frees the other slots. */
    void occupySrq(Map<Integer, Long> busy) {
        srq.postRecv(IntStream.range(0, srq.layout().maxWr())
                .mapToObj(slot ->
                        RecvWr.newBuilder().setWrId(busy.getOrDefault(slot, 0L)).build())
                .toList());
        IntStream.range(0, srq.layout().maxWr())
                .filter(slot -> !busy.containsKey(slot))
                .forEach(srq::consume);
        doorbells.clear();
    }

    void assertHolds(Ring ring, JsonNode entries) {
        for (JsonNode entry : entries) {
            byte[] actual = bench.ringBytes(ring.addressOf(entry.get("slot").asInt()), ring.stride());
            Vectors.assertMatches(actual, Vectors.bytes(entry.get("hex")), Vectors.bytes(entry.get("mask")));
        }
    }

    /** Puts recorded entries into a ring, with garbage in every bit that the real driver did not write. */
    void store(Ring ring, JsonNode entries) {
        for (JsonNode entry : entries) {
            bench.storeInRing(ring.addressOf(entry.get("slot").asInt()), withGarbage(entry));
        }
    }

    static long doorbell(JsonNode recorded) {
        return ByteBuffer.wrap(withGarbage(recorded))
                .order(ByteOrder.LITTLE_ENDIAN)
                .getLong();
    }

    /** Checks the doorbell, the memory record and the move to ERR. */
    void assertSignals(JsonNode expect, long record) {
        if (expect.hasNonNull("doorbell")) {
            assertThat(doorbells).hasSize(1);
            Vectors.assertMatches(
                    ByteBuffer.allocate(Long.BYTES)
                            .order(ByteOrder.LITTLE_ENDIAN)
                            .putLong(doorbells.get(0))
                            .array(),
                    Vectors.bytes(expect.at("/doorbell/hex")),
                    Vectors.bytes(expect.at("/doorbell/mask")));
        } else if (expect.has("doorbell")) {
            assertThat(doorbells).isEmpty();
        }
        Recorded.assertWord(expect, "record", Integer.reverseBytes(bench.rings().readInt(record)));
        if (expect.has("to_error")) {
            assertThat(Set.copyOf(bench.movedToError))
                    .isEqualTo(expect.get("to_error").asBoolean() ? Set.of(layout.number()) : Set.of());
        }
    }

    private static byte[] withGarbage(JsonNode recorded) {
        byte[] bytes = Vectors.bytes(recorded.get("hex"));
        byte[] mask = Vectors.bytes(recorded.get("mask"));
        for (int at = 0; at < bytes.length; at++) {
            bytes[at] |= (byte) ~mask[at];
        }
        return bytes;
    }

    /** It starts one lap before its head, for {@link #occupySrq}. */
    private void createSrq(JsonNode counters) {
        int depth = counters.get("depth").asInt();
        int head = word(counters.get("head"));
        srqLayout = SrqLayout.allocate(
                bench.rings(),
                word(counters.get("srqn")),
                depth,
                counters.get("segs").asInt() - 1);
        srq = new HnsDriverSrq(bench, srqLayout, head - depth, new ScatterList());
        srqAdapter = new HnsAdapterSrq(bench.rings(), srqLayout, head, new ScatterList());
    }

    /** The kernel driver has no inline datagrams, whatever limit it reports. */
    private static QpGeometry geometry(JsonNode recorded) {
        JsonNode sq = recorded.path("sq");
        boolean kernelDatagram = Recorded.type(recorded) == QpType.QP_TYPE_UD
                && recorded.get("source").asText().startsWith("linux");
        return new QpGeometry(
                sq.path("depth").asInt(DEPTH),
                sq.path("ext_per_wqe").asInt(),
                sq.path("max_sge").asInt(),
                kernelDatagram ? 0 : sq.path("max_inline").asInt(),
                recorded.has("srq") ? 0 : recorded.at("/rq/depth").asInt(DEPTH),
                recorded.at("/rq/segs").asInt(1));
    }

    private static QpAttr attributes(JsonNode recorded) {
        JsonNode qp = recorded.path("qp");
        return QpAttr.newBuilder()
                .setQpState(Recorded.state(recorded))
                .setPathMtu(PathMtu.valueOf("PATH_MTU_" + qp.path("path_mtu").asInt(4096)))
                .setQkey(word(qp.path("qkey")))
                .setAhAttr(AhAttr.newBuilder().setSl(qp.path("sl").asInt()))
                .build();
    }

    private final class Rings extends SparseMemory {
        @Override
        public long allocate(long length) {
            return nextAddresses.isEmpty() ? super.allocate(length) : nextAddresses.remove();
        }
    }
}
