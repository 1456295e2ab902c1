package io.verbsim.testkit.capture;

import static io.verbsim.testkit.Peer.SOON;
import static io.verbsim.testkit.capture.Traffic.succeed;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.sdk.AddressVector;
import io.verbsim.sdk.Capture;
import io.verbsim.sdk.CaptureOptions;
import io.verbsim.sdk.Connection;
import io.verbsim.sdk.ConnectionOptions;
import io.verbsim.sdk.FastMapping;
import io.verbsim.sdk.LinkLayer;
import io.verbsim.sdk.Listener;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.RemoteAddress;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.Sge;
import io.verbsim.testkit.NodeSpec;
import io.verbsim.testkit.Peer;
import io.verbsim.testkit.TestCluster;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** What tshark makes of the captures of every transport. */
@Tag("slow")
class WiresharkTest {
    private static final NodeSpec ROCE = NodeSpec.of("mlx4");
    private static final NodeSpec INFINIBAND = ROCE.linkLayer(LinkLayer.INFINIBAND);
    private static final String SOUND = "!_ws.malformed && !(_ws.expert.severity >= warning)";

    /** The opcodes of the InfiniBand specification, and the vendor's two of the masked atomics. */
    private static final List<Integer> OPCODES = Stream.of(
                    IntStream.rangeClosed(0x00, 0x14),
                    IntStream.of(0x16, 0x17),
                    IntStream.rangeClosed(0x20, 0x2b),
                    IntStream.of(0x64, 0x65, 0xd3, 0xd4))
            .flatMap(IntStream::boxed)
            .toList();

    @TempDir
    Path directory;

    static Stream<Arguments> ports() {
        return Stream.of(
                Arguments.of(Named.of("RoCEv2", ROCE), "eth.type == 0x800 && udp.dstport == 4791"),
                Arguments.of(Named.of("VLAN", ROCE.vlan(9)), "vlan.id == 9 && udp.dstport == 4791"),
                Arguments.of(Named.of("InfiniBand", INFINIBAND), "erf && infiniband.lrh"));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("ports")
    void everyOperationOfRcUcAndUdAndTheCmIsDecoded(NodeSpec node, String wrapping) throws Exception {
        Path file = directory.resolve("all.pcapng");
        long frames;
        try (TestCluster cluster = start(TestCluster.builder().nodes(2, node))) {
            Capture capture = cluster.client().captures().start(file);
            useRc(cluster);
            useUc(cluster);
            useUd(cluster);
            frames = capture.stop().frames();
        }
        List<String> rows = Tshark.fields(file, wrapping + " && " + SOUND, "infiniband.bth.opcode", "_ws.col.Info");

        assertThat(rows).hasSize((int) frames);
        assertThat(rows)
                .map(row -> Integer.valueOf(row.replaceFirst("\t.*", "")))
                .hasSameElementsAs(OPCODES);
        assertThat(rows)
                .filteredOn(row -> row.contains("CM: "))
                .map(row -> row.replaceFirst(".*CM: ", ""))
                .containsExactly(
                        "ConnectRequest", "ConnectReply", "ReadyToUse", "DisconnectRequest", "DisconnectReply");
    }

    @Test
    void oneFileHoldsRoceInfinibandAndIwarpWithTheirTimesLinksAndReasons() throws Exception {
        Path file = directory.resolve("mixed.pcapng");
        try (TestCluster cluster =
                start(TestCluster.builder().nodes(2, ROCE).nodes(2, INFINIBAND).nodes(2, NodeSpec.of("cxgb3")))) {
            cluster.client().captures().start(file);
            cluster.sleep(Duration.ofNanos(1_999_900_007));
            Traffic.write(cluster, "node-a", "node-b");
            Traffic.write(cluster, "node-c", "node-d");
            Traffic.datagram(cluster, "node-a", AddressVector.ofGid("::ffff:192.0.2.1"), 2);
            Traffic.datagram(cluster, "node-c", AddressVector.ofLid(999), 2);
            Peer from = Peer.rc(cluster.open("node-e"));
            Peer to = Peer.rc(cluster.open("node-f"));
            connect(from, to);
            succeed(from, from.writeTo(to));
            cluster.sleep(SOON);
        }
        List<String> rows = Tshark.fields(
                file, SOUND, "frame.time_epoch", "frame.interface_name", "_ws.col.Protocol", "frame.comment");

        assertThat(rows)
                .map(row -> new BigDecimal(row.replaceFirst("\t.*", ""))
                        .movePointRight(9)
                        .longValueExact())
                .isEqualTo(Pcapng.read(file).packets.stream()
                        .map(Pcapng.Packet::timeNs)
                        .toList());
        assertThat(rows)
                .map(row -> row.replaceFirst(".*?\t", "").replaceFirst(" sent to MAC.*", ""))
                .startsWith(
                        "node-b:switch\tRRoCE",
                        "node-a:switch\tRRoCE",
                        "node-d:switch\tInfiniBand",
                        "node-c:switch\tInfiniBand",
                        "node-a:switch\tRRoCE\tUNKNOWN_DESTINATION: node-a",
                        "node-c:switch\tInfiniBand\tUNKNOWN_DESTINATION: node-c sent to LID 999, which no node has")
                .contains("node-f:switch\tMPA", "node-f:switch\tDDP/RDMA");
    }

    @Test
    void cutFramesStillShowTheirHeaders() throws Exception {
        Path file = directory.resolve("cut.pcapng");
        try (TestCluster cluster = start(TestCluster.builder().nodes(2, INFINIBAND))) {
            cluster.client()
                    .captures()
                    .start(file, CaptureOptions.defaults().snapLength(128).count(1));
            Traffic.writeMebibytes(cluster.client(), 1);
        }

        assertThat(Tshark.fields(file, "!_ws.malformed", "frame.cap_len", "infiniband.reth.dmalen"))
                .containsExactly("128\t1048576");
    }

    private static TestCluster start(TestCluster.Builder nodes) {
        return nodes.virtualTime(true).seed(1).start();
    }

    private static Connection connect(Peer from, Peer to) {
        try (Listener listener = to.context().listen(7174)) {
            Connection active = from.qp().startConnect(to.context().node(), 7174, ConnectionOptions.defaults());
            listener.await(SOON).accept(to.qp());
            active.awaitEstablished();
            return active;
        }
    }

    private static void useRc(TestCluster cluster) {
        Peer from = Peer.rc(cluster.open("node-a"));
        Peer to = Peer.rc(cluster.open("node-b"));
        Connection connection = connect(from, to);
        sendAndWrite(from, to);
        RemoteAddress target = to.memory().remote(0);
        for (int length : List.of(101, 10_001)) {
            Sge data = from.memory().sge(0, length);
            FastMapping mapping = to.pd().allocFastRegion(1).map(to.context().allocate(8));
            to.qp().post(SendRequest.fastRegister(mapping));
            to.qp().post(ReceiveRequest.into(to.memory().sge(0, length)));
            succeed(from, SendRequest.send(data).invalidate(mapping.rkey()));
            succeed(from, SendRequest.read(data, target));
        }
        Sge result = from.memory().sge(0, 8);
        succeed(from, SendRequest.fetchAdd(result, target, 1));
        succeed(from, SendRequest.compareSwap(result, target, 1, 2));
        succeed(from, SendRequest.maskedCompareSwap(result, target, 1, 1, 2, 2));
        succeed(from, SendRequest.maskedFetchAdd(result, target, 1, 0));
        connection.disconnect();
        cluster.sleep(SOON);
    }

    private static void useUc(TestCluster cluster) {
        Peer to = Peer.of(cluster.open("node-b"), QueuePair.Type.UC);
        sendAndWrite(Peer.of(cluster.open("node-a"), QueuePair.Type.UC).connect(to), to);
        cluster.sleep(SOON);
    }

    private static void useUd(TestCluster cluster) {
        Peer from = Peer.of(cluster.open("node-a"), QueuePair.Type.UD);
        from.qp().bringUp();
        SendRequest send = SendRequest.send(from.memory().sge(0, 101))
                .to(from.pd().createAh(cluster.open("node-b").port().address()), 77, QueuePair.DEFAULT_QKEY);
        succeed(from, send);
        succeed(from, send.immediate(1));
        cluster.sleep(SOON);
    }

    /** In one packet and in three, with an immediate and without. */
    private static void sendAndWrite(Peer from, Peer to) {
        for (int length : List.of(0, 101, 10_001)) {
            Sge data = from.memory().sge(0, length);
            SendRequest write = SendRequest.write(data, to.memory().remote(0));
            for (SendRequest request : List.of(SendRequest.send(data), write)) {
                to.qp().post(ReceiveRequest.into(to.memory().sge(0, 10_001)));
                to.qp().post(ReceiveRequest.into(to.memory().sge(0, 10_001)));
                succeed(from, request);
                succeed(from, request.immediate(1));
            }
        }
    }
}
