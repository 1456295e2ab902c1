package io.verbsim.testkit;

import static io.verbsim.sdk.Access.LOCAL_WRITE;
import static io.verbsim.testkit.Peer.SOON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbsim.sdk.AddressVector;
import io.verbsim.sdk.AsyncEvent;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.Completion.Status;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.Errno;
import io.verbsim.sdk.LinkLayer;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.QueuePair.State;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.RefusedException;
import io.verbsim.sdk.RemoteAddress;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.Sge;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import java.util.SplittableRandom;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What is particular to hns, from the SDK to the wire and back. */
class HnsTest {
    private static final int VLAN = 2748;

    private TestCluster cluster;
    private Context hns;
    private Context mlx4;

    @BeforeEach
    void startUntagged() {
        start(0);
    }

    @AfterEach
    void stop() {
        cluster.close();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, VLAN})
    void datagramsCompleteWithTheirVlanPriorityAndHeaderType(int vlan) {
        stop();
        start(vlan);
        Peer a = datagrams(hns);
        Peer b = datagrams(mlx4);

        Completion onHns = deliver(b, a, SendRequest.send(b.memory().sge(0, 5)));
        Completion onMlx4 = deliver(a, b, SendRequest.send(a.memory().sge(0, 5)));
        assertThat(List.of(onHns, onMlx4)).allSatisfy(received -> {
            assertThat(received.vlan()).isEqualTo(vlan == 0 ? OptionalInt.empty() : OptionalInt.of(vlan));
            assertThat(received.serviceLevel()).isEqualTo(vlan == 0 ? 0 : 5);
            assertThat(received.byteLength()).isEqualTo(45);
            assertThat(received.hasGrh()).isTrue();
        });
        assertThat(onHns.sourceQp()).isEqualTo(b.qp().number());
        assertThat(onHns.networkHeader()).isEqualTo(Completion.NetworkHeader.IPV4);
        assertThat(onMlx4.networkHeader()).isEqualTo(Completion.NetworkHeader.UNKNOWN);
        assertThat(b.buffer().read(21, 1))
                .as("the type of service, without its ECN bits")
                .containsExactly(0x68);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 8, 9, 32})
    void inlineDatagramArrivesWhetherItFitsTheWqeOrNot(int length) {
        Peer to = datagrams(mlx4);
        deliver(datagrams(hns), to, SendRequest.send(bytes(length)));
        assertThat(to.buffer().read(QueuePair.GRH_LENGTH, length)).isEqualTo(bytes(length));
    }

    /** A receive WQE of two SGEs has 64 bytes. */
    @ParameterizedTest
    @ValueSource(ints = {1, 7, 8, 64, 65})
    void sendIsScatteredAlikeWhetherItFitsTheReceiveWqeOrNot(int length) {
        Peer to = Peer.rc(hns);
        Peer from = Peer.rc(mlx4).connect(to);
        from.buffer().write(0, bytes(length));
        to.qp().post(ReceiveRequest.into(to.memory().sge(100, 7), to.memory().sge(0, 90)));
        from.run(SendRequest.send(from.memory().sge(0, length)).immediate(9));

        Completion received = to.cq().await(SOON);
        assertThat(received.byteLength()).isEqualTo(length);
        assertThat(received.immediate()).hasValue(9);
        byte[] expected = Arrays.copyOf(bytes(length), 97);
        assertThat(to.buffer().read(100, 7)).isEqualTo(Arrays.copyOf(expected, 7));
        assertThat(to.buffer().read(0, 90)).isEqualTo(Arrays.copyOfRange(expected, 7, 97));
    }

    @Test
    void shortSendFollowsAKeyWhoseAddressesAreNotThoseOfItsMemory() {
        Peer to = Peer.rc(hns);
        Peer from = Peer.rc(mlx4).connect(to);
        MemoryRegion moved = to.pd().registerAt(to.buffer().address(), hns.allocate(64), 0, 64, LOCAL_WRITE);
        to.qp().post(ReceiveRequest.into(moved.sge()));
        from.run(SendRequest.send(bytes(8)));

        assertThat(to.cq().await(SOON).ok()).isTrue();
        assertThat(moved.buffer().read(0, 8)).isEqualTo(bytes(8));
        assertThat(to.buffer().readLong(0)).isZero();
    }

    @Test
    void shortSendStillNeedsTheRightToWrite() {
        Peer to = Peer.rc(hns);
        Peer from = Peer.rc(mlx4).connect(to);
        to.qp().post(ReceiveRequest.into(to.pd().register(to.buffer()).sge()));

        assertThat(from.run(SendRequest.send(bytes(8))).status()).isEqualTo(Status.REM_OP_ERR);
        assertThat(to.cq().await(SOON).status()).isEqualTo(Status.LOC_PROT_ERR);
        assertThat(to.buffer().readLong(0)).isZero();
    }

    @Test
    void errorIsFollowedByAFlushOfBothQueuesAndOfLaterPosts() {
        Peer to = Peer.rc(mlx4);
        Peer from = Peer.rc(hns).connect(to);
        from.qp().post(ReceiveRequest.into().id(4));
        SendRequest bad = SendRequest.write(from.memory().sge(0, 8), new RemoteAddress(8, 0xbad00));
        from.qp()
                .post(
                        from.writeTo(to).id(1).unsignaled(),
                        bad.id(2),
                        from.writeTo(to).id(3).unsignaled());

        List<Completion> done = from.cq().await(3, SOON);
        assertThat(done).map(Completion::id).containsExactly(2L, 3L, 4L);
        assertThat(done)
                .map(Completion::status)
                .containsExactly(Status.REM_ACCESS_ERR, Status.WR_FLUSH_ERR, Status.WR_FLUSH_ERR);
        assertThat(done.get(2).reason().orElseThrow().sentence()).contains("RDMA_WRITE failed earlier");
        assertThat(from.run(from.writeTo(to).unsignaled()).status()).isEqualTo(Status.WR_FLUSH_ERR);
    }

    @Test
    void fatalEventFlushesAQpThatHasNoErrorToPoll() {
        Peer to = Peer.rc(hns);
        Peer from = Peer.rc(mlx4).connect(to);
        to.qp().post(ReceiveRequest.into());
        from.run(SendRequest.write(from.memory().sge(0, 8), new RemoteAddress(8, 0xbad00)));

        assertThat(hns.asyncEvents().await(SOON).type()).isEqualTo(AsyncEvent.Type.QP_ACCESS_ERR);
        assertThat(to.cq().await(SOON).status()).isEqualTo(Status.WR_FLUSH_ERR);
    }

    @Test
    void newKeyHasTagZero() {
        assertThat(Peer.rc(hns).memory().rkey() & 0xff).isZero();
    }

    @Test
    void failedDatagramEndsTheWholeQp() {
        Peer peer = datagrams(hns);
        peer.qp().post(ReceiveRequest.into());
        assertThat(peer.run(addressed(peer, peer, SendRequest.send(peer.memory().sge(0, 4097))))
                        .status())
                .isEqualTo(Status.LOC_LEN_ERR);
        assertThat(peer.cq().await(SOON).status()).isEqualTo(Status.WR_FLUSH_ERR);
        assertThat(peer.qp().state()).isEqualTo(State.ERR);
    }

    @Test
    void whatTheDeviceLacksIsRefusedByItsName() {
        assertRefused(Errno.EOPNOTSUPP, "hns has no UC QPs", () -> Peer.of(hns, QueuePair.Type.UC));
        Peer peer = datagrams(hns);
        assertThat(hns.device().hasSqd()).isFalse();
        assertRefused(Errno.EINVAL, "hns has no SQD", () -> peer.qp().modify(QpAttributes.to(State.SQD)));
        assertRefused(
                Errno.EINVAL,
                "hns does not have RDMA_WRITE on a UD QP",
                () -> peer.qp().post(addressed(peer, peer, peer.writeTo(peer))));
        assertThatThrownBy(() -> TestCluster.builder()
                        .node(NodeSpec.of("hns").linkLayer(LinkLayer.INFINIBAND))
                        .virtualTime(true)
                        .start())
                .hasMessageContaining("hns has no InfiniBand port");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void maskedAtomicsWorkWithAnMlx4InEitherRole(boolean hnsRequests) {
        Peer to = Peer.rc(hnsRequests ? mlx4 : hns);
        Peer from = Peer.rc(hnsRequests ? hns : mlx4).connect(to);
        Sge result = from.memory().sge(0, 8);
        to.buffer().writeLong(0, 0x1111_2222_ffff_ffffL);

        Completion added =
                from.run(SendRequest.maskedFetchAdd(result, to.memory().remote(0), 0x1_0000_0001L, 1L << 31));
        assertThat(added.opcode()).isEqualTo(Completion.Opcode.MASKED_FETCH_ADD);
        assertThat(from.buffer().readLong(0)).isEqualTo(0x1111_2222_ffff_ffffL);
        assertThat(to.buffer().readLong(0)).isEqualTo(0x1111_2223_0000_0000L);

        Completion swapped = from.run(
                SendRequest.maskedCompareSwap(result, to.memory().remote(0), 0x1111L << 48, 0xffffL << 48, -1, 0xff00));
        assertThat(swapped.opcode()).isEqualTo(Completion.Opcode.MASKED_COMP_SWAP);
        assertThat(swapped.byteLength()).isEqualTo(8);
        assertThat(to.buffer().readLong(0)).isEqualTo(0x1111_2223_0000_ff00L);
    }

    private void start(int vlan) {
        cluster = TestCluster.builder()
                .node(NodeSpec.of("hns").vlan(vlan))
                .node(NodeSpec.of("mlx4").vlan(vlan))
                .virtualTime(true)
                .start();
        hns = cluster.open("node-a");
        mlx4 = cluster.open("node-b");
    }

    private static Peer datagrams(Context context) {
        Peer peer = Peer.of(context, QueuePair.Type.UD);
        peer.qp().bringUp();
        return peer;
    }

    private static SendRequest addressed(Peer from, Peer to, SendRequest request) {
        AddressVector path = to.context().port().address().serviceLevel(5).trafficClass(0x6b);
        return request.to(from.pd().createAh(path), to.qp().number(), QueuePair.DEFAULT_QKEY);
    }

    private static Completion deliver(Peer from, Peer to, SendRequest request) {
        to.qp().post(ReceiveRequest.into(to.memory().sge(0, 200)));
        assertThat(from.run(addressed(from, to, request)).ok()).isTrue();
        return to.cq().await(SOON);
    }

    private static byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        new SplittableRandom(length).nextBytes(bytes);
        return bytes;
    }

    private static void assertRefused(Errno errno, String sentence, Runnable call) {
        assertThatThrownBy(call::run)
                .hasMessageContaining(sentence)
                .isInstanceOfSatisfying(
                        RefusedException.class,
                        refused -> assertThat(refused.errno()).isEqualTo(errno));
    }
}
