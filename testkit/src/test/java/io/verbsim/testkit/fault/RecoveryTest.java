package io.verbsim.testkit.fault;

import static io.verbsim.sdk.Access.LOCAL_WRITE;
import static io.verbsim.sdk.Access.REMOTE_ATOMIC;
import static io.verbsim.sdk.Access.REMOTE_READ;
import static io.verbsim.sdk.Access.REMOTE_WRITE;
import static io.verbsim.testkit.Peer.SOON;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.sdk.Buffer;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.FastMapping;
import io.verbsim.sdk.FastRegion;
import io.verbsim.sdk.Fault;
import io.verbsim.sdk.FaultSpec;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.SendRequest;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the transports make of the losses that docs/faults.md shows. */
final class RecoveryTest {
    private static final int SIZE = 4 << 20;

    @ParameterizedTest
    @CsvSource({"mlx4, true", "hns, true", "mlx4, false"})
    void atomicWhoseAcknowledgeIsDroppedTakesEffectOnceAndReturnsTheOriginal(String device, boolean virtualTime) {
        try (Pair pair = Pair.of(device, QpAttributes.none(), virtualTime);
                Fault drop = pair.faults.add(
                        FaultSpec.drop().opcode("ATOMIC_ACKNOWLEDGE").nth(1))) {
            MemoryRegion counter = pair.b.pd().register(pair.b.context().allocate(8), LOCAL_WRITE, REMOTE_ATOMIC);
            counter.buffer().writeLong(0, 41);

            Completion done = pair.a.run(SendRequest.fetchAdd(pair.a.memory().sge(0, 8), counter.remote(0), 1));

            assertThat(done.ok()).as("%s", done).isTrue();
            assertThat(pair.a.buffer().readLong(0)).isEqualTo(41);
            assertThat(counter.buffer().readLong(0)).isEqualTo(42);
            assertThat(drop.hits()).isOne();
            assertThat(pair.counter("node-b", "duplicate_request")).isPositive();
        }
    }

    @ParameterizedTest
    @CsvSource({"mlx4, true", "hns, true", "cxgb3, true", "mlx4, false"})
    void heldWriteFailsOnceItsKeyHasBeenRegisteredAgain(String device, boolean virtualTime) {
        try (Pair pair = Pair.of(device, QpAttributes.none(), virtualTime);
                Fault hold = pair.faults.add(FaultSpec.hold().opcode("RDMA_WRITE"))) {
            Buffer target = writeWhileTheKeyChanges(pair, hold);

            Completion done = pair.a.cq().await(SOON);

            assertThat(done.status()).isEqualTo(Completion.Status.REM_ACCESS_ERR);
            assertThat(pair.incidents("STALE_KEY")).isNotEmpty();
            assertThat(target.read()).containsOnly(0);
        }
    }

    @Test
    void heldWriteEndsAnIwarpConnectionOnceItsKeyHasBeenRegisteredAgain() {
        try (Pair pair = Pair.of(Pair.IWARP);
                Fault hold = pair.faults.add(FaultSpec.hold().opcode("RDMA_WRITE"))) {
            Buffer target = writeWhileTheKeyChanges(pair, hold);

            pair.a.context().asyncEvents().await(SOON);

            assertThat(pair.incidents("STALE_KEY")).isNotEmpty();
            assertThat(target.read()).containsOnly(0);
        }
    }

    private static Buffer writeWhileTheKeyChanges(Pair pair, Fault hold) {
        Buffer target = pair.b.context().allocate(Buffer.PAGE_SIZE);
        FastRegion region = pair.b.pd().allocFastRegion(1);
        FastMapping old = region.map(target, LOCAL_WRITE, REMOTE_WRITE).tag(1);
        assertThat(pair.b.run(SendRequest.fastRegister(old)).ok()).isTrue();
        pair.a.buffer().writeLong(0, -1);

        pair.a.qp().post(SendRequest.write(pair.a.memory().sge(0, 8), old.remote(0)));
        hold.awaitHits(1, SOON);
        assertThat(pair.b.run(SendRequest.localInvalidate(old.rkey())).ok()).isTrue();
        assertThat(pair.b.run(SendRequest.fastRegister(old.tag(2))).ok()).isTrue();
        assertThat(hold.release()).isPositive();
        return target;
    }

    @ParameterizedTest
    @CsvSource({"mlx4, 4096", "mlx4, 2048", "hns, 4096", "cxgb3, 4096", "iwarp, 4096"})
    void everyOperationOf4MibIsIntactWithEvery256thPacketDropped(String kind, int mtu) {
        for (String operation : List.of("send", "write", "read")) {
            try (Pair pair = Pair.of(kind, QpAttributes.none().pathMtu(mtu), true)) {
                transfer(pair, operation, FaultSpec.drop().every(256));
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"mlx4", "iwarp"})
    void transfersAreIntactWithEvery256thPacketDroppedInRealTime(String kind) {
        try (Pair pair = Pair.of(kind, QpAttributes.none(), false)) {
            for (String operation : List.of("send", "write", "read")) {
                transfer(pair, operation, FaultSpec.drop().every(256));
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"mlx4", "iwarp"})
    void transfersAreIntactUnderEveryOtherActionOnFrames(String kind) {
        try (Pair pair = Pair.of(kind)) {
            for (FaultSpec action : List.of(
                    FaultSpec.corrupt(),
                    FaultSpec.duplicate(),
                    FaultSpec.reorder().distance(3),
                    FaultSpec.delay(Duration.ofMillis(1)).jitter(Duration.ofMillis(1)))) {
                transfer(pair, "write", action.probability(0.01));
                transfer(pair, "read", action.probability(0.01));
            }
        }
    }

    private static void transfer(Pair pair, String operation, FaultSpec spec) {
        MemoryRegion near = pair.a.pd().register(pair.a.context().allocate(SIZE), LOCAL_WRITE, REMOTE_WRITE);
        MemoryRegion far =
                pair.b.pd().register(pair.b.context().allocate(SIZE), LOCAL_WRITE, REMOTE_WRITE, REMOTE_READ);
        byte[] data = new byte[SIZE];
        new SplittableRandom(operation.hashCode()).nextBytes(data);
        boolean read = operation.equals("read");
        (read ? far : near).buffer().write(0, data);
        if (operation.equals("send")) {
            pair.b.qp().post(ReceiveRequest.into(far.sge()));
        }
        try (Fault fault = pair.faults.add(spec)) {
            SendRequest request = switch (operation) {
                case "send" -> SendRequest.send(near.sge());
                case "write" -> SendRequest.write(near.sge(), far.remote(0));
                default -> SendRequest.read(near.sge(), far.remote(0));
            };
            // On iWARP only a read that follows shows that the data has arrived.
            for (SendRequest next : List.of(request, pair.read())) {
                Completion done = pair.a.run(next);
                assertThat(done.ok())
                        .as("%s under %s: %s", operation, spec, done)
                        .isTrue();
            }
            assertThat(fault.hits()).isGreaterThanOrEqualTo(4);
        }
        assertThat(Arrays.mismatch((read ? near : far).buffer().read(), data)).isEqualTo(-1);
    }
}
