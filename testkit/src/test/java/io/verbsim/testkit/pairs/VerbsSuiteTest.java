package io.verbsim.testkit.pairs;

import static io.verbsim.sdk.Access.LOCAL_WRITE;
import static io.verbsim.sdk.Access.MW_BIND;
import static io.verbsim.sdk.Access.REMOTE_ATOMIC;
import static io.verbsim.sdk.Access.REMOTE_READ;
import static io.verbsim.sdk.Access.REMOTE_WRITE;
import static io.verbsim.sdk.Buffer.PAGE_SIZE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.verbsim.sdk.AddressHandle;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.FastMapping;
import io.verbsim.sdk.FastRegion;
import io.verbsim.sdk.Incident;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.MemoryWindow;
import io.verbsim.sdk.Operation;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.RemoteAddress;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.Sge;
import io.verbsim.sdk.WindowBinding;
import io.verbsim.testkit.TestCluster;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** One suite for every pairing of devices. A test is skipped only for a capability that a device reports it lacks. */
@ParameterizedClass
@MethodSource("io.verbsim.testkit.pairs.Pairing#all")
class VerbsSuiteTest {
    @Parameter
    Pairing pairing;

    private TestCluster cluster;
    private Bed bed;

    @BeforeEach
    void start() {
        cluster = pairing.start(1);
        bed = new Bed(pairing, cluster);
    }

    @AfterEach
    void stop() {
        cluster.close();
    }

    @Test
    void sendsOfAnyLengthFillTheirReceivesInOrder() {
        int[] lengths = {0, 1, 4096, 4097, 20_000};
        for (int i = 0; i < lengths.length; i++) {
            bed.responder.post(
                    ReceiveRequest.into(bed.remote.sge(i * 20_000L, 20_000)).id(i));
            bed.requester.post(SendRequest.send(bed.local.sge(0, lengths[i])));
        }
        for (int i = 0; i < lengths.length; i++) {
            Completion done = bed.success(bed.responder.receiveCq());
            assertThat(List.of(done.id(), done.byteLength())).containsExactly((long) i, (long) lengths[i]);
            assertThat(bed.remote.buffer().read(i * 20_000L, lengths[i]))
                    .isEqualTo(Arrays.copyOf(bed.data, lengths[i]));
        }
    }

    @Test
    void whatWasWrittenIsReadBack() {
        bed.write(bed.local.sge(3, 50_000), bed.remote.remote(5));
        assertThat(bed.succeed(bed.requester, SendRequest.read(bed.local.sge(60_001, 50_000), bed.remote.remote(5)))
                        .byteLength())
                .isEqualTo(50_000);
        assertThat(bed.local.buffer().read(60_001, 50_000)).isEqualTo(Arrays.copyOfRange(bed.data, 3, 50_003));
    }

    @Test
    void inlineDataNeedsNoRegion() {
        bed.responder.post(ReceiveRequest.into(bed.remote.sge(0, 32)));
        bed.succeed(bed.requester, SendRequest.send(Arrays.copyOf(bed.data, 32)));
        bed.success(bed.responder.receiveCq());
        assertThat(bed.remote.buffer().read(0, 32)).isEqualTo(Arrays.copyOf(bed.data, 32));
    }

    @Test
    void immediateArrivesAsTheSameNumber() {
        bed.needs(Operation.RDMA_WRITE_WITH_IMM);
        bed.responder.post(ReceiveRequest.into());
        bed.succeed(
                bed.requester,
                SendRequest.write(bed.local.sge(0, 9), bed.remote.remote(0)).immediate(0x11223344));
        Completion done = bed.success(bed.responder.receiveCq());
        assertThat(done.opcode()).isEqualTo(Completion.Opcode.RECV_RDMA_WITH_IMM);
        assertThat(done.immediate()).hasValue(0x11223344);
        assertThat(done.invalidatedKey()).isEmpty();
    }

    @Test
    void fetchAddsThroughManyQpsEachSeeADifferentValue() {
        bed.needs(Operation.ATOMIC_FETCH_AND_ADD);
        MemoryRegion counter = bed.responder.pd().register(bed.b.allocate(8), LOCAL_WRITE, REMOTE_ATOMIC);
        List<QueuePair> qps =
                Stream.generate(() -> Bed.newQp(bed.requester.pd())).limit(4).toList();
        qps.forEach(qp -> bed.connect(qp, Bed.newQp(bed.responder.pd())));
        IntStream.range(0, 200)
                .forEach(i ->
                        qps.get(i % 4).submit(SendRequest.fetchAdd(bed.local.sge(8L * i, 8), counter.remote(0), 1)));
        IntStream.range(0, 200).forEach(i -> bed.success(qps.get(i % 4).sendCq()));
        assertThat(IntStream.range(0, 200)
                        .mapToLong(i -> bed.local.buffer().readLong(8L * i))
                        .sorted()
                        .toArray())
                .isEqualTo(LongStream.range(0, 200).toArray());
    }

    @Test
    void maskedAtomicsTouchOnlyTheirFields() {
        bed.needs(Operation.MASKED_ATOMIC_CMP_AND_SWP);
        MemoryRegion word = bed.responder.pd().register(bed.b.allocate(8), LOCAL_WRITE, REMOTE_ATOMIC);
        word.buffer().writeLong(0, 0xaa00_00ffL);
        bed.succeed(bed.requester, SendRequest.maskedFetchAdd(bed.local.sge(0, 8), word.remote(0), 0x0101, 0x80));
        bed.succeed(
                bed.requester,
                SendRequest.maskedCompareSwap(bed.local.sge(0, 8), word.remote(0), 0x7700, 0xff, -1, 0xf0_0000));
        assertThat(bed.local.buffer().readLong(0)).isEqualTo(0xaa00_0100L);
        assertThat(word.buffer().readLong(0)).isEqualTo(0xaaf0_0100L);
    }

    @Test
    void twentyFourScatteredPagesServeThePeerUntilItInvalidatesThem() {
        FastMapping.Builder pages = bed.responder.pd().allocFastRegion(24).mapping();
        IntStream.range(0, 24).forEach(i -> pages.page(bed.remote.buffer(), (long) (i * 7 % 24) * PAGE_SIZE));
        FastMapping mapping = pages.iova(0x7000_0000 + 100)
                .length(24 * PAGE_SIZE - 101)
                .access(LOCAL_WRITE, REMOTE_WRITE)
                .build();
        bed.succeed(bed.responder, SendRequest.fastRegister(mapping));
        bed.write(bed.local.sge(0, mapping.length()), mapping.remote(0));
        byte[] expected = new byte[Bed.SIZE];
        IntStream.range(100, 24 * PAGE_SIZE - 1)
                .forEach(at -> expected[at / PAGE_SIZE * 7 % 24 * PAGE_SIZE + at % PAGE_SIZE] = bed.data[at - 100]);
        assertThat(Arrays.mismatch(bed.remote.buffer().read(), expected)).isEqualTo(-1);

        bed.responder.post(ReceiveRequest.into(bed.remote.sge(Bed.SIZE - 8, 8)));
        bed.succeed(bed.requester, SendRequest.send(bed.local.sge(0, 1)).invalidate(mapping.rkey()));
        assertThat(bed.success(bed.responder.receiveCq()).invalidatedKey()).hasValue(mapping.rkey());
        bed.assertDenied(SendRequest.write(bed.local.sge(9, 8), mapping.remote(0)), "STALE_KEY");
    }

    @Test
    void oldTagStopsWorkingWhenTheRegionIsMappedAgain() {
        FastRegion region = bed.responder.pd().allocFastRegion(1);
        FastMapping old = region.mapping()
                .page(bed.remote.buffer(), 0)
                .access(LOCAL_WRITE, REMOTE_WRITE)
                .build();
        FastMapping next = region.mapping()
                .page(bed.remote.buffer(), 0)
                .access(LOCAL_WRITE, REMOTE_WRITE)
                .build();
        Stream.of(
                        SendRequest.fastRegister(old),
                        SendRequest.localInvalidate(old.rkey()),
                        SendRequest.fastRegister(next))
                .forEach(request -> bed.succeed(bed.responder, request));
        bed.write(bed.local.sge(0, 8), next.remote(0));
        bed.assertDenied(SendRequest.write(bed.local.sge(8, 8), old.remote(0)), "STALE_KEY");
    }

    @Test
    void keyOfAnotherPdIsDenied() {
        MemoryRegion foreign = bed.b.allocPd().register(bed.remote.buffer(), LOCAL_WRITE, REMOTE_WRITE);
        bed.assertDenied(SendRequest.write(bed.local.sge(0, 8), foreign.remote(0)), "WRONG_PD");
    }

    @Test
    void keyWithoutTheRightIsDenied() {
        MemoryRegion writeOnly = bed.responder.pd().register(bed.remote.buffer(), LOCAL_WRITE, REMOTE_WRITE);
        bed.assertDenied(SendRequest.read(bed.local.sge(0, 8), writeOnly.remote(0)), "MISSING_RIGHT");
    }

    @Test
    void oneByteOutOfBoundsIsDenied() {
        bed.assertDenied(SendRequest.write(bed.local.sge(0, 9), bed.remote.remote(Bed.SIZE - 8)), "OUT_OF_BOUNDS");
    }

    @Test
    void localDmaKeyWorksLocallyAndIsDeniedRemotely() {
        bed.write(new Sge(bed.local.address(), 8, bed.requester.pd().localDmaKey()), bed.remote.remote(0));
        assertThat(bed.remote.buffer().read(0, 8)).isEqualTo(Arrays.copyOf(bed.data, 8));
        bed.requester.post(SendRequest.read(
                bed.local.sge(8, 8),
                new RemoteAddress(bed.remote.address(), bed.responder.pd().localDmaKey())));
        assertThat(bed.requester.sendCq().await(Bed.SOON).ok()).isFalse();
        assertThat(bed.local.buffer().read(8, 8)).isEqualTo(Arrays.copyOfRange(bed.data, 8, 16));
    }

    @Test
    void windowGrantsItsRangeAndNoMore() {
        MemoryRegion bindable = bed.responder.pd().register(bed.remote.buffer(), LOCAL_WRITE, MW_BIND);
        WindowBinding binding = bed.responder
                .pd()
                .allocWindow(MemoryWindow.Type.TYPE_1)
                .over(bindable, 5000, 100, REMOTE_WRITE, REMOTE_READ);
        bed.succeed(bed.responder, SendRequest.bind(binding));
        bed.write(bed.local.sge(0, 100), binding.remote(0));
        assertThat(bed.remote.buffer().read(5000, 100)).isEqualTo(Arrays.copyOf(bed.data, 100));
        bed.assertDenied(SendRequest.write(bed.local.sge(0, 100), binding.remote(1)), "OUT_OF_BOUNDS");
    }

    @Test
    void badLocalKeyFailsWithItsReasonAndFlushesTheRestInOrder() {
        bed.requester.post(ReceiveRequest.into(bed.local.sge(0, 8)).id(9));
        Sge stale = new Sge(bed.local.address(), 8, bed.local.lkey() ^ 1);
        bed.requester.post(
                SendRequest.write(bed.local.sge(0, 8), bed.remote.remote(0)).id(1),
                SendRequest.write(stale, bed.remote.remote(8)).id(2),
                SendRequest.write(bed.local.sge(0, 8), bed.remote.remote(16)).id(3));
        List<Completion> all = bed.requester.sendCq().await(4, Bed.SOON);
        assertThat(all).extracting(Completion::id).contains(9L).containsSubsequence(1L, 2L, 3L);
        assertThat(all)
                .extracting(done ->
                        done.id() + " " + done.reason().map(Incident::code).orElse("ok"))
                .containsExactlyInAnyOrder("1 ok", "2 STALE_KEY", "3 FLUSHED", "9 FLUSHED");
        assertThat(bed.remote.buffer().read(8, 16)).containsOnly(0);
    }

    @Test
    void readFromADeadNodeFailsWithAReason() {
        cluster.kill("node-b");
        bed.requester.post(SendRequest.read(bed.local.sge(0, 8), bed.remote.remote(0)));
        Completion done = bed.requester.sendCq().await(Duration.ofMinutes(10));
        assertThat(done.ok()).isFalse();
        assertThat(cluster.client().explain(done).text()).contains("node-b");
    }

    @Test
    void datagramIsAnsweredThroughItsCompletion() {
        assumeTrue(
                Stream.of(bed.a, bed.b)
                        .allMatch(context -> context.device().qpTypes().contains(QueuePair.Type.UD)),
                "a device has no UD");
        QueuePair asker = bed.requester.pd().createQp(QueuePair.Type.UD, bed.a.createCq(8));
        QueuePair server = bed.responder.pd().createQp(QueuePair.Type.UD, bed.b.createCq(8));
        asker.bringUp();
        server.bringUp();
        server.post(ReceiveRequest.into(bed.remote.sge(0, 4136)));
        bed.succeed(
                asker,
                SendRequest.send(bed.local.sge(0, 4096))
                        .to(asker.pd().createAh(bed.b.port().address()), server.number(), QueuePair.DEFAULT_QKEY));
        Completion question = bed.success(server.receiveCq());
        assertThat(question.byteLength()).isEqualTo(4136);

        asker.post(ReceiveRequest.into(bed.local.sge(8192, 4136)));
        AddressHandle back = server.pd().createAh(question, bed.remote.buffer().read(0, QueuePair.GRH_LENGTH));
        bed.succeed(
                server,
                SendRequest.send(bed.remote.sge(40, 4096)).to(back, question.sourceQp(), QueuePair.DEFAULT_QKEY));
        assertThat(bed.success(asker.receiveCq()).sourceQp()).isEqualTo(server.number());
        assertThat(bed.local.buffer().read(8232, 4096)).isEqualTo(Arrays.copyOf(bed.data, 4096));
    }
}
