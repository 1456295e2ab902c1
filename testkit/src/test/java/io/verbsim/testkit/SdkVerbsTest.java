package io.verbsim.testkit;

import static io.verbsim.sdk.Access.LOCAL_WRITE;
import static io.verbsim.sdk.Access.REMOTE_ATOMIC;
import static io.verbsim.sdk.Access.REMOTE_READ;
import static io.verbsim.sdk.Access.REMOTE_WRITE;
import static io.verbsim.testkit.Peer.SOON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbsim.sdk.AddressHandle;
import io.verbsim.sdk.AddressVector;
import io.verbsim.sdk.Buffer;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.Completion.Status;
import io.verbsim.sdk.CompletionQueue;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.Endpoint;
import io.verbsim.sdk.Errno;
import io.verbsim.sdk.FastMapping;
import io.verbsim.sdk.FastRegion;
import io.verbsim.sdk.Incident;
import io.verbsim.sdk.IncidentPage;
import io.verbsim.sdk.LinkLayer;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.MemoryWindow;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QpOptions;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.QueuePair.State;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.RefusedException;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.Sge;
import io.verbsim.sdk.SharedReceiveQueue;
import io.verbsim.sdk.WindowBinding;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Each convenience of the SDK, against the real servers. */
@WithCluster(virtualTime = true)
class SdkVerbsTest {
    private static final byte[] DATA = {1, 2, 3, 4, 5, 6, 7, 8};

    private static TestCluster on(LinkLayer link) {
        return TestCluster.builder()
                .nodes(2, NodeSpec.of("mlx4").linkLayer(link))
                .virtualTime(true)
                .start();
    }

    @Test
    @WithCluster
    void fetchAddAsInTheManual(TestCluster test) {
        try (Cluster cluster = Cluster.connect(test.address());
                Context a = cluster.open("node-a");
                Context b = cluster.open("node-b")) {
            MemoryRegion counter = b.allocPd().register(b.allocate(8), LOCAL_WRITE, REMOTE_ATOMIC);
            MemoryRegion result = a.allocPd().register(a.allocate(8), LOCAL_WRITE);
            CompletionQueue cqA = a.createCq(16);
            QueuePair qpA = result.pd().createQp(QueuePair.Type.RC, cqA);
            QueuePair qpB = counter.pd().createQp(QueuePair.Type.RC, b.createCq(16));
            QueuePair.connect(qpA, qpB);

            qpA.post(SendRequest.fetchAdd(result.sge(), counter.remote(0), 1).id(7));
            Completion done = cqA.await(SOON);
            if (!done.ok()) System.err.println(cluster.explain(done));

            assertThat(done.id()).isEqualTo(7);
            assertThat(done.opcode()).isEqualTo(Completion.Opcode.FETCH_ADD);
            assertThat(counter.buffer().read()).containsExactly(1, 0, 0, 0, 0, 0, 0, 0);
        }
    }

    @ParameterizedTest
    @CsvSource({"ETHERNET,RC", "ETHERNET,UC", "INFINIBAND,RC", "INFINIBAND,UC"})
    void connectWorksOnEitherLinkLayer(LinkLayer link, QueuePair.Type type) {
        try (TestCluster cluster = on(link)) {
            Peer a = Peer.of(cluster.open("node-a"), type);
            Peer b = Peer.of(cluster.open("node-b"), type);
            b.qp().init();
            b.qp().post(ReceiveRequest.into().id(3));
            a.connect(b);

            assertThat(a.run(SendRequest.write(DATA, b.memory().remote(16)).immediate(0xcafef00d))
                            .ok())
                    .isTrue();
            assertThat(b.cq().await(SOON).immediate()).hasValue(0xcafef00d);
            assertThat(b.buffer().read(16, 8)).isEqualTo(DATA);
        }
    }

    @Test
    void chosenAttributesTakeThePlaceOfTheDefaults(Context first, Context second) {
        Peer a = Peer.rc(first);
        Peer b = Peer.rc(second);
        b.qp().init();
        QueuePair.connect(
                a.qp(),
                b.qp(),
                QpAttributes.none()
                        .pathMtu(512)
                        .timeout(9)
                        .sendPsn(77)
                        .maxDestRdAtomic(2)
                        .access(REMOTE_READ));

        QpAttributes set = b.qp().query();
        assertThat(List.of(set.pathMtu(), set.timeout(), set.receivePsn(), set.maxRdAtomic(), set.retryCount()))
                .map(OptionalInt::getAsInt)
                .containsExactly(512, 9, 77, 2, 7);
        assertThat(set.accessFlags()).containsExactly(REMOTE_READ);
        assertThat(a.run(SendRequest.read(a.memory().sge(), b.memory().remote(0)))
                        .ok())
                .isTrue();
        assertThatThrownBy(() -> a.connect(b)).hasMessageContaining("is in RTS, so it must be reset");
    }

    @Test
    void twoProgramsConnectByExchangingText(Context first, Context second) {
        Peer a = Peer.rc(first);
        Peer b = Peer.rc(second);
        a.qp().connect(Endpoint.parse(b.qp().endpoint().toString()));
        b.qp().connect(Endpoint.parse(a.qp().endpoint().toString()), QpAttributes.to(State.RTR));

        assertThat(b.qp().state()).isEqualTo(State.RTR);
        assertThat(a.run(a.writeTo(b)).ok()).isTrue();
        b.qp().bringUp();
        assertThat(b.run(b.writeTo(a)).ok()).isTrue();
    }

    @Test
    void maskedAtomicsCarryAllTheirOperands(Context first, Context second) {
        Peer b = Peer.rc(second);
        Peer a = Peer.rc(first).connect(b);
        Sge result = a.memory().sge(0, 8);
        b.buffer().writeLong(0, 0x12ff);

        a.run(SendRequest.maskedFetchAdd(result, b.memory().remote(0), 0x0101, 0x80));
        assertThat(b.buffer().readLong(0)).isEqualTo(0x1300);
        a.run(SendRequest.maskedCompareSwap(result, b.memory().remote(0), 0x03ff, 0x0f00, 0xffab, 0x00ff));
        assertThat(b.buffer().readLong(0)).isEqualTo(0x13ab);
        a.run(SendRequest.compareSwap(result, b.memory().remote(0), 0x13ab, -5));
        assertThat(a.buffer().readLong(0)).isEqualTo(0x13ab);
        assertThat(b.buffer().compareSwap(0, -5, 0)).isEqualTo(-5);
    }

    @Test
    void scatteredPagesServeAPeerUntilItInvalidatesTheirKey(Cluster cluster, Context first, Context second) {
        Peer b = Peer.rc(second);
        Peer a = Peer.rc(first).connect(b);
        Buffer one = second.allocate(16384);
        Buffer other = second.allocate(4096);
        FastMapping mapping = b.pd().allocFastRegion(2)
                .mapping()
                .page(one, 8192)
                .page(other, 0)
                .firstPageOffset(4093)
                .access(LOCAL_WRITE, REMOTE_WRITE)
                .build();
        assertThat(b.run(SendRequest.fastRegister(mapping)).opcode()).isEqualTo(Completion.Opcode.FAST_REG_MR);
        b.qp().post(ReceiveRequest.into());

        a.run(SendRequest.write(DATA, mapping.remote(0)));
        a.run(SendRequest.send().invalidate(mapping.rkey()));
        Completion late = a.run(SendRequest.write(new byte[8], mapping.remote(0)));

        assertThat(one.read(8192 + 4093, 3)).containsExactly(1, 2, 3);
        assertThat(other.read(0, 5)).containsExactly(4, 5, 6, 7, 8);
        assertThat(b.cq().await(SOON).invalidatedKey()).hasValue(mapping.rkey());
        assertThat(late.status()).isEqualTo(Status.REM_ACCESS_ERR);
        assertThat(late.reason()).isPresent();
        assertThat(cluster.explain(late).text()).contains("node-b", Integer.toHexString(mapping.rkey()));
    }

    @Test
    void fastRegionIsMappedAgainUnderANewKey(Context first, Context second) {
        Peer b = Peer.rc(second);
        Peer a = Peer.rc(first).connect(b);
        FastRegion region = a.pd().allocFastRegion(4);
        b.buffer().write(0, DATA);
        for (int round = 0; round < 300; round++) {
            Buffer buffer = first.allocate(8);
            FastMapping mapping = region.map(buffer, LOCAL_WRITE);
            a.qp().post(
                            SendRequest.fastRegister(mapping).unsignaled(),
                            SendRequest.read(mapping.sge(), b.memory().remote(0))
                                    .unsignaled(),
                            SendRequest.localInvalidate(mapping.lkey()).fenced());

            assertThat(a.cq().await(SOON).status()).isEqualTo(Status.SUCCESS);
            assertThat(buffer.read()).isEqualTo(DATA);
            buffer.close();
        }
    }

    @ParameterizedTest
    @EnumSource
    void windowGrantsOnlyItsRange(MemoryWindow.Type type, Context first, Context second) {
        Peer b = Peer.rc(second);
        Peer a = Peer.rc(first).connect(b);
        WindowBinding binding = b.pd().allocWindow(type).over(b.memory(), 1024, 8, REMOTE_WRITE);

        assertThat(b.run(SendRequest.bind(binding)).opcode()).isEqualTo(Completion.Opcode.BIND_MW);
        assertThat(a.run(SendRequest.write(DATA, binding.remote(0))).ok()).isTrue();
        assertThat(b.buffer().read(1024, 8)).isEqualTo(DATA);
        assertThat(a.run(SendRequest.write(DATA, binding.remote(1))).status()).isEqualTo(Status.REM_ACCESS_ERR);
    }

    @ParameterizedTest
    @CsvSource({"ETHERNET,::ffff:239.1.1.1", "INFINIBAND,ff12::1"})
    void multicastDatagramIsAnsweredThroughAHandleFromItsCompletion(LinkLayer link, String group) {
        try (TestCluster cluster = on(link)) {
            Peer a = Peer.of(cluster.open("node-a"), QueuePair.Type.UD);
            Peer b = Peer.of(cluster.open("node-b"), QueuePair.Type.UD);
            for (Peer peer : List.of(a, b)) {
                peer.qp().bringUp();
                peer.qp().post(ReceiveRequest.into(peer.memory().sge()));
            }
            b.qp().attach(group);

            a.run(SendRequest.send()
                    .to(a.pd().createAh(AddressVector.ofGid(group)), QueuePair.MULTICAST, QueuePair.DEFAULT_QKEY));
            Completion question = b.cq().await(SOON);
            AddressHandle back = b.pd().createAh(question, b.buffer().read(0, QueuePair.GRH_LENGTH));
            b.run(SendRequest.send(DATA).to(back, question.sourceQp(), QueuePair.DEFAULT_QKEY));

            assertThat(a.cq().await(SOON).byteLength()).isEqualTo(48);
            assertThat(a.buffer().read(QueuePair.GRH_LENGTH, 8)).isEqualTo(DATA);
            assertThatThrownBy(b.qp()::close)
                    .isInstanceOfSatisfying(
                            RefusedException.class, e -> assertThat(e.errno()).isEqualTo(Errno.EBUSY));
            b.qp().detach(group);
            b.qp().close();
        }
    }

    @Test
    void sharedQueueAndArmedCqRaiseTheirEvents(Context first, Context second) {
        SharedReceiveQueue srq = second.allocPd().createSrq(4, 1);
        Peer b = Peer.of(second, 8, cq -> QpOptions.of(QueuePair.Type.RC, cq).srq(srq));
        Peer a = Peer.rc(first).connect(b);
        srq.post(ReceiveRequest.into().id(1), ReceiveRequest.into().id(2));
        srq.arm(1);
        b.cq().armSolicited();

        a.run(SendRequest.send());
        assertThat(second.select(Duration.ZERO, b.cq().events(), second.asyncEvents()))
                .isEmpty();
        a.run(SendRequest.send().solicited());

        assertThat(b.cq().events().await(SOON)).isSameAs(b.cq());
        assertThat(second.asyncEvents().await(SOON).srq()).containsSame(srq);
        assertThat(srq.limit()).isZero();
        assertThat(b.cq().poll()).map(Completion::id).containsExactly(1L, 2L);
    }

    @Test
    void objectsOfAnotherContextAreRefusedEvenWhereTheirNumbersAgree(Context first, Context second) {
        Peer a = Peer.of(first, QueuePair.Type.UD);
        Peer b = Peer.rc(second);
        AddressHandle foreign = b.pd().createAh(first.port().address());
        List<Runnable> mixUps = List.of(
                () -> a.pd().register(b.buffer()),
                () -> a.pd().createQp(QueuePair.Type.RC, b.cq()),
                () -> a.pd().allocFastRegion(1).map(b.buffer()),
                () -> a.qp().post(SendRequest.send().to(foreign, 1, 1)),
                () -> first.select(SOON, b.cq()));

        mixUps.forEach(mixUp -> assertThatThrownBy(mixUp::run)
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("another context"));
    }

    @Test
    void journalIsReadInFullOrFromACursor(Cluster cluster, Context a) {
        for (int i = 0; i < 1005; i++) {
            assertThatThrownBy(() -> a.port(9)).isInstanceOf(RefusedException.class);
        }
        IncidentPage first = cluster.incidents(0);

        assertThat(cluster.incidents()).hasSize(1005).allMatch(incident -> incident.kind() == Incident.Kind.REFUSAL);
        assertThat(cluster.incidents("node-a", first.nextCursor()).incidents()).hasSize(5);
        assertThat(cluster.incidents("node-b", 0).incidents()).isEmpty();
    }
}
