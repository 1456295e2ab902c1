package io.verbsim.testkit;

import static io.verbsim.sdk.Access.LOCAL_WRITE;
import static io.verbsim.sdk.Access.MW_BIND;
import static io.verbsim.sdk.Access.REMOTE_READ;
import static io.verbsim.sdk.Access.REMOTE_WRITE;
import static io.verbsim.testkit.Peer.SOON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbsim.sdk.AsyncEvent;
import io.verbsim.sdk.Buffer;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.Completion.Status;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.Errno;
import io.verbsim.sdk.FastMapping;
import io.verbsim.sdk.FastRegion;
import io.verbsim.sdk.Incident;
import io.verbsim.sdk.LinkLayer;
import io.verbsim.sdk.Listener;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.MemoryWindow;
import io.verbsim.sdk.QpOptions;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.RefusedException;
import io.verbsim.sdk.RemoteAddress;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.Sge;
import io.verbsim.sdk.WindowBinding;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What is particular to a cxgb3 node, as an application sees it while its QP runs RC with an mlx4. */
class Cxgb3Test {
    private static final int PAGE = Buffer.PAGE_SIZE;
    private static final byte[] DATA = {1, 2, 3, 4, 5, 6, 7, 8};

    private final TestCluster cluster = TestCluster.builder()
            .node(NodeSpec.of("cxgb3"))
            .node(NodeSpec.of("mlx4"))
            .virtualTime(true)
            .seed(1)
            .start();
    private final Context context = cluster.open("node-a");
    private final Peer peer = Peer.rc(cluster.open("node-b"));

    /** Its ring has 32 slots. */
    private final Peer t3 = Peer.of(
                    context,
                    32,
                    cq -> QpOptions.of(QueuePair.Type.RC, cq).maxSendWr(8).maxReceiveWr(15))
            .connect(peer);

    @AfterEach
    void stop() {
        cluster.close();
    }

    @Test
    void twentyFourScatteredPagesAreMappedFromEverySlotOfTheRing() {
        FastRegion region = t3.pd().allocFastRegion(24);
        Buffer pages = context.allocate(48 * PAGE);
        Buffer source = peer.context().allocate(24 * PAGE);
        Sge from = peer.pd().register(source).sge();
        SplittableRandom random = new SplittableRandom(1);
        byte[] data = new byte[24 * PAGE];

        // A round takes three slots, so 64 rounds start at each slot on either generation.
        for (int round = 0; round < 64; round++) {
            FastMapping.Builder builder = region.mapping().access(LOCAL_WRITE, REMOTE_WRITE);
            IntStream.range(0, 24).forEach(page -> builder.page(pages, (46 - 2L * page) * PAGE));
            FastMapping mapping = builder.build();
            random.nextBytes(data);
            source.write(0, data);

            assertThat(t3.run(SendRequest.fastRegister(mapping)).status()).isEqualTo(Status.SUCCESS);
            assertThat(peer.run(SendRequest.write(from, mapping.remote(0))).status())
                    .isEqualTo(Status.SUCCESS);
            assertThat(t3.run(SendRequest.localInvalidate(mapping.lkey())).status())
                    .isEqualTo(Status.SUCCESS);

            byte[] landed = pages.read();
            for (int page = 0; page < 24; page++) {
                int at = (46 - 2 * page) * PAGE;
                assertThat(Arrays.mismatch(landed, at, at + PAGE, data, page * PAGE, (page + 1) * PAGE))
                        .isEqualTo(-1);
            }
        }
    }

    @Test
    void readWithInvalidateEndsItsSinkKeyOnceAllDataHasLanded() {
        Buffer sink = context.allocate(3 * PAGE);
        FastMapping mapping = t3.pd().allocFastRegion(3).map(sink, LOCAL_WRITE, REMOTE_WRITE);
        peer.buffer().write(3 * PAGE - 8, DATA);

        t3.qp().post(SendRequest.fastRegister(mapping).unsignaled());
        Completion read = t3.run(
                SendRequest.readAndInvalidate(mapping.sge(), peer.memory().remote(0)));
        Completion late =
                t3.run(SendRequest.write(mapping.sge(0, 8), peer.memory().remote(0)));

        assertThat(read.status()).isEqualTo(Status.SUCCESS);
        assertThat(read.byteLength()).isEqualTo(3 * PAGE);
        assertThat(sink.read(3 * PAGE - 8, 8)).isEqualTo(DATA);
        assertThat(late.status()).isEqualTo(Status.LOC_PROT_ERR);
        assertThat(late.reason().orElseThrow().sentence()).contains("invalidated by a RDMA_READ_WITH_INV");
    }

    @Test
    void readWithInvalidateFailsOnAnOrdinaryRegion() {
        Completion read = t3.run(SendRequest.readAndInvalidate(
                t3.memory().sge(0, 8), peer.memory().remote(0)));

        assertThat(read.status()).isEqualTo(Status.MW_BIND_ERR);
        assertThat(read.reason().orElseThrow().code()).isEqualTo("WRONG_KEY_KIND");
    }

    @Test
    void stag0ReachesUnregisteredMemoryButNeverFromAfar() {
        Buffer plain = context.allocate(PAGE);
        t3.qp().post(ReceiveRequest.into(new Sge(plain.address() + 100, 3, 0), new Sge(plain.address(), 5, 0)));

        peer.run(SendRequest.send(DATA));
        Completion received = t3.cq().await(SOON);
        Completion remote = peer.run(SendRequest.write(DATA, new RemoteAddress(plain.address(), 0)));

        assertThat(t3.pd().localDmaKey()).isZero();
        assertThat(received.byteLength()).isEqualTo(8);
        assertThat(plain.read(100, 3)).containsExactly(1, 2, 3);
        assertThat(plain.read(0, 8)).containsExactly(4, 5, 6, 7, 8, 0, 0, 0);
        assertThat(remote.status()).isEqualTo(Status.REM_ACCESS_ERR);
        assertThat(cluster.client().explain(remote).text()).contains("rkey 0x0 is the local DMA key");
    }

    @Test
    void receiveMayNameARegionWhoseFastRegisterHasNotRunYet() {
        Buffer buffer = context.allocate(PAGE);
        FastMapping mapping = t3.pd().allocFastRegion(1).map(buffer, LOCAL_WRITE);
        t3.qp().post(ReceiveRequest.into(mapping.sge(16, 8)));
        t3.run(SendRequest.fastRegister(mapping));

        peer.run(SendRequest.send(DATA).invalidate(mapping.rkey()));

        assertThat(t3.cq().await(SOON).invalidatedKey()).hasValue(mapping.rkey());
        assertThat(buffer.read(16, 8)).isEqualTo(DATA);
    }

    @Test
    void completionsBehindUnsignaledWorkComeInOrderAndOutliveALaterFailure() {
        SendRequest read =
                SendRequest.read(t3.memory().sge(0, 100), peer.memory().remote(0));
        t3.qp()
                .post(
                        read.id(1).unsignaled(),
                        t3.writeTo(peer).id(2),
                        t3.writeTo(peer).id(3).unsignaled(),
                        read.id(4),
                        SendRequest.write(DATA, peer.memory().remote(0).plus(1 << 20))
                                .id(5)
                                .unsignaled(),
                        read.id(6).unsignaled());
        cluster.sleep(SOON);

        List<Completion> done = t3.cq().poll();

        assertThat(done).map(Completion::id).containsExactly(2L, 4L, 5L, 6L);
        assertThat(done)
                .map(Completion::status)
                .containsExactly(Status.SUCCESS, Status.SUCCESS, Status.REM_ACCESS_ERR, Status.WR_FLUSH_ERR);
        assertThat(done).map(Completion::vendorError).containsExactly(0, 0, 0x0d, 0x0c);
        assertThat(done)
                .map(each -> each.reason().map(Incident::code).orElse(""))
                .containsExactly("", "", "REMOTE_NAK", "FLUSHED");
        assertThat(done.get(1).byteLength()).isEqualTo(100);
    }

    @Test
    void inlineSendThatWaitsForAReceiveOutlivesLapsOfTheRing() {
        t3.qp().post(SendRequest.send(DATA).id(1));
        for (int lap = 0; lap < 70; lap++) {
            t3.qp().post(ReceiveRequest.into(t3.memory().sge()).id(2));
            peer.run(SendRequest.send());
            assertThat(t3.cq().await(SOON).id()).isEqualTo(2);
        }

        peer.qp().post(ReceiveRequest.into(peer.memory().sge()));

        assertThat(t3.cq().await(SOON).id()).isEqualTo(1);
        assertThat(peer.buffer().read(0, 8)).isEqualTo(DATA);
    }

    @ParameterizedTest
    @EnumSource
    void windowGrantsOnlyItsRange(MemoryWindow.Type type) {
        MemoryRegion region = t3.pd().register(context.allocate(4 * PAGE), LOCAL_WRITE, MW_BIND);
        MemoryWindow window = t3.pd().allocWindow(type);
        assertThat(List.of(region.lkey(), window.rkey())).allMatch(key -> (key & 0xff) == 0xff);
        WindowBinding binding = window.over(region, 2 * PAGE - 4, 8, REMOTE_WRITE, REMOTE_READ);

        assertThat(t3.run(SendRequest.bind(binding)).status()).isEqualTo(Status.SUCCESS);
        assertThat(peer.run(SendRequest.write(DATA, binding.remote(0))).status())
                .isEqualTo(Status.SUCCESS);
        assertThat(peer.run(SendRequest.write(DATA, binding.remote(1))).status())
                .isEqualTo(Status.REM_ACCESS_ERR);
        assertThat(region.buffer().read(2 * PAGE - 4, 8)).isEqualTo(DATA);
    }

    @Test
    void whatTheCardLacksIsRefusedByName() {
        Sge word = t3.memory().sge(0, 8);
        RemoteAddress target = peer.memory().remote(0);

        assertRefused(
                Errno.EINVAL, "no ATOMIC_FETCH_AND_ADD", () -> t3.qp().post(SendRequest.fetchAdd(word, target, 1)));
        assertRefused(
                Errno.EINVAL, "no ATOMIC_CMP_AND_SWP", () -> t3.qp().post(SendRequest.compareSwap(word, target, 0, 1)));
        assertRefused(
                Errno.EINVAL,
                "no SEND_WITH_IMM",
                () -> t3.qp().post(SendRequest.send(word).immediate(1)));
        assertRefused(
                Errno.EINVAL,
                "no RDMA_WRITE_WITH_IMM",
                () -> t3.qp().post(t3.writeTo(peer).immediate(1)));
        assertRefused(Errno.EINVAL, "no UC", () -> t3.pd().createQp(QueuePair.Type.UC, t3.cq()));
        assertRefused(Errno.EINVAL, "no UD", () -> t3.pd().createQp(QueuePair.Type.UD, t3.cq()));
        assertRefused(Errno.ENOSYS, "no SRQs", () -> t3.pd().createSrq(4, 1));
        assertRefused(
                Errno.ENOSYS,
                "no address handles",
                () -> t3.pd().createAh(peer.context().port().address()));
        assertRefused(Errno.ENOSYS, "no multicast", () -> t3.qp().attach("::ffff:239.1.1.1"));
        assertRefused(Errno.EINVAL, "at most 64", () -> t3.qp().post(SendRequest.send(new byte[65])));
        assertThat(t3.run(t3.writeTo(peer)).status()).isEqualTo(Status.SUCCESS);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"ATOMIC_FETCH_AND_ADD", "MASKED_ATOMIC_CMP_AND_SWP", "SEND_WITH_IMM", "RDMA_WRITE_WITH_IMM"})
    void peersRequestThatTheCardLacksIsNakedByName(String operation) {
        Sge word = peer.memory().sge(0, 8);
        RemoteAddress target = t3.memory().remote(0);
        peer.buffer().write(0, DATA);
        t3.qp().post(ReceiveRequest.into(t3.memory().sge()));

        Completion done = peer.run(
                switch (operation) {
                    case "ATOMIC_FETCH_AND_ADD" -> SendRequest.fetchAdd(word, target, 1);
                    case "MASKED_ATOMIC_CMP_AND_SWP" -> SendRequest.maskedCompareSwap(word, target, 0, 0, 1, 1);
                    case "SEND_WITH_IMM" -> SendRequest.send(word).immediate(1);
                    default -> SendRequest.write(word, target).immediate(1);
                });

        assertThat(done.status()).isEqualTo(Status.REM_INV_REQ_ERR);
        assertThat(cluster.client().explain(done).text()).contains("cxgb3 has no " + operation);
        assertThat(context.asyncEvents().await(SOON).type()).isEqualTo(AsyncEvent.Type.QP_REQ_ERR);
        assertThat(t3.buffer().readLong(0)).isZero();
    }

    @ParameterizedTest
    @CsvSource({"node-a,node-b", "node-b,node-a"})
    void connectionManagerJoinsItToAnotherDeviceThoughItHasNoUd(String from, String to) {
        Peer client = Peer.rc(cluster.open(from));
        Peer server = Peer.rc(cluster.open(to));
        Listener listener = server.context().listen(7174);
        server.qp().init();
        server.qp().post(ReceiveRequest.into(server.memory().sge()));

        cluster.spawn(() -> {
            listener.await().accept(server.qp());
        });
        client.qp().connect(to, 7174);

        assertThat(client.run(SendRequest.send(DATA)).status()).isEqualTo(Status.SUCCESS);
        assertThat(server.buffer().read(0, 8)).isEqualTo(DATA);
    }

    @Test
    void nodeCannotBeOnInfiniBand() {
        assertThatThrownBy(() -> TestCluster.builder()
                        .node(NodeSpec.of("cxgb3").linkLayer(LinkLayer.INFINIBAND))
                        .virtualTime(true)
                        .start())
                .hasMessageContaining("cxgb3 has no InfiniBand port");
    }

    private static void assertRefused(Errno errno, String words, Runnable call) {
        assertThatThrownBy(call::run).isInstanceOfSatisfying(RefusedException.class, refused -> {
            assertThat(refused.errno()).isEqualTo(errno);
            assertThat(refused.sentence()).contains("cxgb3", words);
        });
    }
}
