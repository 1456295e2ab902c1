package io.verbsim.testkit;

import static io.verbsim.sdk.Access.LOCAL_WRITE;
import static io.verbsim.sdk.Access.REMOTE_WRITE;
import static io.verbsim.testkit.Peer.SOON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import com.google.common.collect.Lists;
import io.verbsim.sdk.Buffer;
import io.verbsim.sdk.Connection;
import io.verbsim.sdk.ConnectionOptions;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.Listener;
import io.verbsim.sdk.Operation;
import io.verbsim.sdk.QpOptions;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.QueuePairInfo;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.RemoteAddress;
import io.verbsim.sdk.Ring;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.Sge;
import io.verbsim.sdk.SharedReceiveQueue;
import io.verbsim.sdk.TransportType;
import java.util.Collections;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** QPs and rings as an outsider sees them. The expected bytes are laid out by hand from each device's format. */
class InspectionTest {
    private static final byte[] DATA = {1, 2, 3, 4, 5, 6, 7, 8};
    private static final RemoteAddress NOWHERE = new RemoteAddress(0x1122334455667788L, 0x0badcafe);

    private TestCluster cluster;
    private Peer a;
    private Peer b;

    @AfterEach
    void stop() {
        cluster.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"mlx4", "hns", "cxgb3"})
    void listingHasTheQpsOfEveryContextWithPsnsAndDepths(String device) {
        start(device, options -> options);
        Peer other = Peer.rc(cluster.open("node-a"));
        int psn = cluster.client().queuePairs("node-a").get(0).sendPsn().orElseThrow();
        a.qp().post(
                        ReceiveRequest.into(a.memory().sge()),
                        ReceiveRequest.into(a.memory().sge()));
        a.qp().post(a.writeTo(b).unsignaled(), a.writeTo(b).unsignaled(), a.writeTo(b));
        cluster.sleep(SOON);

        List<QueuePairInfo> qps = cluster.client().queuePairs("node-a");

        assertThat(qps)
                .map(QueuePairInfo::number)
                .containsExactly(a.qp().number(), other.qp().number());
        assertThat(qps).map(QueuePairInfo::state).containsExactly(QueuePair.State.RTS, QueuePair.State.RESET);
        QueuePairInfo qp = qps.get(0);
        assertThat(qp.type()).hasValue(QueuePair.Type.RC);
        assertThat(qp.peerGid()).hasValue("::ffff:10.0.0.2");
        assertThat(qp.peerQpNumber()).hasValue(b.qp().number());
        assertThat(qp.sendPsn()).hasValue((psn + 3) & 0xffffff);
        assertThat(cluster.client().queuePairs("node-b").get(0).receivePsn()).isEqualTo(qp.sendPsn());
        assertThat(List.of(qp.outstandingSends(), qp.maxSendWr(), qp.outstandingReceives(), qp.maxReceiveWr()))
                .containsExactly(3, a.qp().maxSendWr(), 2, a.qp().maxReceiveWr());
        assertThat(qps.get(1).sendPsn()).isEmpty();
    }

    @Test
    void listingGoesOnPastOnePage() {
        start("cxgb3", options -> options);
        IntStream.range(0, 4100)
                .forEach(count ->
                        a.pd().createQp(QpOptions.of(QueuePair.Type.RC, a.cq()).maxSendWr(1)));

        assertThat(cluster.client().queuePairs("node-a").stream()
                        .map(QueuePairInfo::number)
                        .toList())
                .hasSize(4101)
                .isSorted()
                .doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @ValueSource(strings = {"mlx4", "hns", "cxgb3"})
    void lookingConsumesNothingAndACqeIsOutstandingUntilPolled(String device) {
        start(device, options -> options);
        a.qp().post(a.writeTo(b).id(1), a.writeTo(b).unsignaled(), a.writeTo(b).id(3));
        cluster.sleep(SOON);

        assertThat(ring("CQ", 8).entries()).map(Ring.Entry::outstanding).containsExactly(true, true);
        assertThat(a.cq().await(SOON).id()).isEqualTo(1);
        acknowledge();
        assertThat(ring("CQ", 8).entries()).map(Ring.Entry::outstanding).containsExactly(false, true);
        assertThat(a.cq().await(SOON).id()).isEqualTo(3);
        assertThatThrownBy(() -> cluster.client().rings("node-a", 9999)).hasMessageContaining("node-a has no QP 9999");
        assertThatThrownBy(() -> ring("CQ", 257)).hasMessageContaining("256");
        assertThat(cluster.client().incidents()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"mlx4, SQ, owner, 1", "hns, SQ, owner, 0", "cxgb3, WQ, gen, 0"})
    void secondLapHasTheOtherOwnerBitAndHasOverwrittenTheFirst(String device, String kind, String bit, int value) {
        start(device, options -> options.operations(Operation.RDMA_WRITE));
        int slots = ring(kind, 1).slots();
        IntStream.range(0, slots + 2).forEach(id -> a.run(a.writeTo(b).id(id)));

        List<Ring.Entry> latest = ring(kind, 3).entries();

        assertThat(latest).map(Ring.Entry::slot).containsExactly(slots - 1, 0, 1);
        assertThat(latest)
                .map(wqe -> wqe.requestId().orElseThrow())
                .containsExactly(slots - 1L, (long) slots, slots + 1L);
        assertThat(latest).map(wqe -> fields(wqe).get(bit)).containsExactly("" + (1 - value), "" + value, "" + value);
        assertThat(ring(kind, 256).entries()).hasSize(slots);
        assertThat(ring(kind, 256).notes()).containsExactly("Entries before index 2 have been overwritten.");
    }

    @Test
    void mlx4ErrorCqesHaveASyndrome() {
        start("mlx4", options -> options);
        failThenFlush();

        assertThat(hex(ring("SQ", 8).entries().get(0)))
                .matches("00000008.{6}030000000c00000000" + "11223344556677880badcafe00000000" + "80000008"
                        + "0102030405060708.{8}");
        List<Ring.Entry> cqes = ring("CQ", 8).entries();
        assertThat(hex(cqes.get(0))).matches("00000048.{40}00008813.{6}5e");
        assertThat(fields(cqes.get(0)))
                .contains(entry("syndrome", "REM_ACCESS_ERR(0x13)"), entry("vendor_err", "0x88"));
        assertThat(fields(cqes.get(1))).contains(entry("syndrome", "WR_FLUSH_ERR(0x05)"), entry("wqe_index", "1"));
    }

    @Test
    void hnsErrorCqesHaveAStatus() {
        start("hns", options -> options);
        failThenFlush();

        List<Ring.Entry> cqes = ring("CQ", 8).entries();
        assertThat(cqes).map(Ring.Entry::summary).containsExactly("SQ REM_ACCESS_ERR", "SQ WR_FLUSH_ERR");
        assertThat(hex(cqes.get(1))).startsWith("80050100" + "00000000" + "00000000" + "08000000");
        assertThat(fields(cqes.get(0))).contains(entry("status", "REM_ACCESS_ERR(0x13)"), entry("qpn", "8"));
    }

    @Test
    void cxgb3ErrorCqeOnRcNamesTheStatusThatItCarries() {
        start("cxgb3", options -> options);
        failThenFlush();

        List<Ring.Entry> cqes = ring("CQ", 8).entries();
        assertThat(hex(cqes.get(0))).isEqualTo("%05x5b0".formatted(a.qp().number()) + "0000000a" + "0".repeat(16));
        assertThat(fields(cqes.get(0))).contains(entry("wc_status", "REM_ACCESS_ERR(0x0a)"));
        assertThat(fields(cqes.get(1))).contains(entry("status", "FLUSHED(0x0c)"), entry("sq_wptr", "1"));
    }

    @Test
    void mlx4WqeIsStampedOnceTheProducerComesWithinTheSpareSlots() {
        start("mlx4", options -> options.operations(Operation.RDMA_WRITE).maxSendSge(4));
        Sge sge = a.memory().sge(0, 8);
        // 32 slots of 128 bytes, 17 of them spare: posting index 15 stamps slot 0.
        IntStream.range(0, 16)
                .forEach(id -> a.run(
                        SendRequest.write(List.of(sge, sge, sge), b.memory().remote(0))));

        List<Ring.Entry> wqes = ring("SQ", 16).entries();

        assertThat(names(wqes.get(0))).containsExactly("ctrl", "raddr", "data", "data", "stamped");
        assertThat(hex(wqes.get(0)).substring(128)).startsWith("ffffffff");
        assertThat(wqes.get(0).note().orElseThrow()).startsWith("Stamped");
        assertThat(names(wqes.get(1))).containsExactly("ctrl", "raddr", "data", "data", "data");
        assertThat(wqes.get(1).note()).isEmpty();
    }

    @Test
    void mlx4ShrunkRingPadsItsEndAndLosesTheOpcodesOfStampedWqes() {
        start("mlx4", options -> options.signalAll(true).maxSendWr(31).maxSendSge(4));
        List<Sge> four = Collections.nCopies(4, a.memory().sge(0, 8));
        // 128 slots of 64 bytes, 34 of them spare. One slot and then pairs leave slot 127 for a NOP.
        a.run(a.writeTo(b));
        IntStream.rangeClosed(1, 64)
                .forEach(id ->
                        a.run(SendRequest.write(four, b.memory().remote(0)).id(id)));

        List<Ring.Entry> wqes = Lists.reverse(ring("SQ", 256).entries());

        assertThat(wqes.subList(0, 3)).map(Ring.Entry::slot).containsExactly(0, 127, 125);
        assertThat(wqes.subList(0, 3)).map(Ring.Entry::summary).containsExactly("RDMA_WRITE", "NOP", "RDMA_WRITE");
        assertThat(wqes.get(2).requestId()).hasValue(63);
        assertThat(names(wqes.get(2))).containsExactly("ctrl", "raddr", "data", "data", "data", "data");
        assertThat(hex(wqes.get(1))).matches("20000000.{6}0400000000.{8}");
        for (Ring.Entry wqe : wqes) {
            boolean stamped = wqe.index().orElseThrow() < 130 + 34 - 128;
            assertThat(hex(wqe).startsWith("7fffffff")).isEqualTo(stamped);
            assertThat(wqe.summary().equals("stamped")).isEqualTo(stamped);
        }
        assertThat(wqes).last().matches(wqe -> wqe.note().isPresent());
    }

    @Test
    void hnsReceiveThatAnInlineMessageOverwroteSaysSo() {
        start("hns", options -> options);
        a.qp().post(
                        ReceiveRequest.into(a.memory().sge(0, 100)),
                        ReceiveRequest.into(a.memory().sge(0, 100)));
        b.run(SendRequest.send(DATA));

        List<Ring.Entry> wqes = ring("RQ", 8).entries();

        assertThat(hex(wqes.get(0))).startsWith("0102030405060708");
        assertThat(wqes.get(0).note().orElseThrow()).startsWith("Overwritten by an inline message");
        assertThat(names(wqes.get(0))).containsExactly("message", "data", "end");
        assertThat(hex(wqes.get(1))).matches("64000000.{24}00000080" + "0".repeat(24));
        assertThat(fields(ring("CQ", 1).entries().get(0)))
                .contains(entry("flags", "RQ_INLINE"), entry("byte_cnt", "8"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"mlx4", "hns"})
    void srqShowsItsReceivesInTheOrderOfPosting(String device) {
        start(device, options -> options);
        SharedReceiveQueue srq = a.pd().createSrq(3, 1);
        QueuePair qp = a.pd().createQp(QpOptions.of(QueuePair.Type.RC, a.cq()).srq(srq));
        a = new Peer(a.context(), a.pd(), a.cq(), qp, a.memory());
        b = Peer.rc(b.context()).connect(a);
        for (int id = 1; id <= 6; id++) {
            srq.post(ReceiveRequest.into(a.memory().sge(0, 100 + id)).id(id));
            if (id <= 4) {
                b.run(SendRequest.send(DATA).immediate(id));
                a.cq().await(SOON);
            }
        }

        List<Ring.Entry> wqes = ring("SRQ", 3).entries();

        assertThat(wqes).map(Ring.Entry::outstanding).containsExactly(false, true, true);
        assertThat(wqes.subList(1, 3))
                .map(wqe -> wqe.segments().get(1).fields().get("length"))
                .containsExactly("105", "106");
        assertThat(wqes.get(0).note().isPresent()).as("hns has reused the slot").isEqualTo(device.equals("hns"));
        assertThat(fields(ring("CQ", 1).entries().get(0))).contains(entry("imm", "0x4"));
        assertThat(cluster.client().rings("node-a", qp.number()).queuePair().outstandingReceives())
                .isEqualTo(2);
    }

    @Test
    void cqShowsOnlyTheQpsOwnEntriesAndWarnsOfThoseThatARemovalLeftBehind() {
        start("mlx4", options -> options);
        QueuePair other = a.pd().createQp(QueuePair.Type.RC, a.cq());
        QueuePair.connect(other, b.pd().createQp(QueuePair.Type.RC, b.cq()));
        a.qp().post(a.writeTo(b));
        other.post(a.writeTo(b));
        cluster.sleep(SOON);
        assertThat(ring("CQ", 8).entries()).map(Ring.Entry::slot).containsExactly(0);

        other.close();

        assertThat(ring("CQ", 8).entries()).map(cqe -> cqe.note().isPresent()).containsExactly(true, false);
    }

    @Test
    void cxgb3FastRegisterOf24PagesIsTwoWqesWhoseGenerationsDifferAcrossTheWrap() {
        start("cxgb3", options -> options);
        IntStream.range(0, 31).forEach(id -> a.run(a.writeTo(b)));
        Buffer pages = a.context().allocate(24 * Buffer.PAGE_SIZE);
        a.run(SendRequest.fastRegister(a.pd().allocFastRegion(24).map(pages, LOCAL_WRITE, REMOTE_WRITE))
                .id(9));

        List<Ring.Entry> wqes = ring("WQ", 2).entries();

        assertThat(wqes).map(Ring.Entry::slot).containsExactly(31, 0);
        assertThat(wqes).map(wqe -> wqe.requestId().orElseThrow()).containsExactly(9L, 9L);
        assertThat(hex(wqes.get(0))).matches("198001008000000f1f000000.{16}00018000.{16}1800010d.*0000000000000001");
        assertThat(hex(wqes.get(1))).startsWith("194000000000000f%016x".formatted(pages.address() + 10 * 4096));
        assertThat(fields(wqes.get(0)))
                .contains(entry("pages", "24"), entry("access", "REMOTE_WRITE|LOCAL_WRITE|LOCAL_READ"));
        assertThat(fields(wqes.get(1)))
                .contains(
                        entry("flags", "EOP"), entry("page[23]", "0x" + Long.toHexString(pages.address() + 23 * 4096)));
    }

    @Test
    void iwarpQpHasTcpPortsInPlaceOfPsnsAndItsReadsEndInResponses() {
        start("cxgb3", options -> options);
        a = Peer.of(a.context(), QueuePair.Type.RC);
        b = Peer.of(b.context(), QueuePair.Type.RC);
        try (Listener listener = b.context().listen(7174)) {
            Connection active = a.qp().startConnect("node-b", 7174, ConnectionOptions.defaults());
            listener.await(SOON).accept(b.qp());
            active.awaitEstablished();
        }
        a.qp().post(SendRequest.read(a.memory().sge(0, 8), b.memory().remote(0)));
        cluster.sleep(SOON);

        QueuePairInfo qp = cluster.client().rings("node-a", a.qp().number()).queuePair();
        List<Ring.Entry> cqes = ring("CQ", 8).entries();

        assertThat(qp.transport()).isEqualTo(TransportType.IWARP);
        assertThat(qp.peerTcpPort()).hasValue(7174);
        assertThat(cluster.client().rings("node-b", b.qp().number()).queuePair().peerTcpPort())
                .isEqualTo(qp.tcpPort());
        assertThat(qp.sendPsn()).isEmpty();
        assertThat(hex(ring("WQ", 8).entries().get(0))).startsWith("16c0000080000006");
        assertThat(cqes).map(Ring.Entry::summary).containsExactly("RQ READ_RESPONSE", "RQ READ_RESPONSE");
        assertThat(cqes).map(Ring.Entry::outstanding).containsExactly(false, true);
        assertThat(hex(cqes.get(1)))
                .matches("%05x402.{8}%08x00000000"
                        .formatted(a.qp().number(), a.memory().lkey()));
    }

    @Test
    void cxgb3SaysWhenSendsHaveLappedAnOutstandingReceive() {
        start("cxgb3", options -> options);
        a.qp().post(ReceiveRequest.into(a.memory().sge()));
        IntStream.range(0, 32).forEach(id -> a.run(a.writeTo(b)));

        assertThat(ring("WQ", 64).notes()).last().asString().startsWith("Outstanding requests among them: 1.");
    }

    private void start(String device, UnaryOperator<QpOptions> options) {
        cluster = TestCluster.builder()
                .nodes(2, NodeSpec.of(device))
                .virtualTime(true)
                .seed(1)
                .start();
        b = Peer.rc(cluster.open("node-b"));
        Context context = cluster.open("node-a");
        a = Peer.of(
                        context,
                        32,
                        cq -> options.apply(QpOptions.of(QueuePair.Type.RC, cq)
                                .maxSendWr(8)
                                .maxReceiveWr(15)
                                .maxSendSge(1)
                                .maxReceiveSge(1)
                                .maxInlineData(8)))
                .connect(b);
    }

    private void failThenFlush() {
        a.qp().post(SendRequest.write(DATA, NOWHERE), a.writeTo(b));
        a.cq().await(SOON);
        a.cq().await(SOON);
    }

    /** A client tells the agent what it has polled ahead of its next call. */
    private void acknowledge() {
        a.qp().state();
    }

    private Ring ring(String kind, int count) {
        return cluster.client().rings("node-a", a.qp().number(), count).all().stream()
                .filter(ring -> ring.kind().equals(kind))
                .findFirst()
                .orElseThrow();
    }

    private static String hex(Ring.Entry entry) {
        return entry.segments().stream()
                .map(segment -> HexFormat.of().formatHex(segment.bytes()))
                .collect(Collectors.joining());
    }

    private static List<String> names(Ring.Entry entry) {
        return entry.segments().stream().map(Ring.Segment::name).toList();
    }

    private static Map<String, String> fields(Ring.Entry entry) {
        Map<String, String> fields = new HashMap<>();
        entry.segments().forEach(segment -> segment.fields().forEach(fields::putIfAbsent));
        return fields;
    }
}
