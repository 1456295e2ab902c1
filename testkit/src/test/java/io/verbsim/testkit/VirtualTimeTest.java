package io.verbsim.testkit;

import static io.verbsim.testkit.Peer.SOON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbsim.sdk.Buffer;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.CompletionQueue;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.RemoteAddress;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.WaitTimeoutException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

@WithCluster(virtualTime = true)
class VirtualTimeTest {
    /** 8 transmissions, each followed by 4.096 us times 2 to the 14th. */
    private static final Duration RETRY_BUDGET = Duration.ofNanos(8 * (4096L << 14));

    @Test
    void sleepTakesExactlyItsTimeAndSleepersWakeInOrder(TestCluster cluster) {
        Instant start = cluster.now();
        List<Duration> woken = new ArrayList<>();
        for (int days : new int[] {3, 1, 2}) {
            cluster.spawn(() -> {
                cluster.sleep(Duration.ofDays(days));
                woken.add(Duration.between(start, cluster.now()));
            });
        }
        cluster.sleep(Duration.ofDays(4));

        assertThat(woken).containsExactly(Duration.ofDays(1), Duration.ofDays(2), Duration.ofDays(3));
    }

    @Test
    void timeoutsOfTheSdkAreVirtual(TestCluster cluster, Context a) {
        CompletionQueue cq = a.createCq(1);
        Buffer buffer = a.allocate(8);
        Instant start = cluster.now();

        assertThatThrownBy(() -> cq.await(Duration.ofHours(5))).isInstanceOf(WaitTimeoutException.class);
        assertThatThrownBy(() -> buffer.awaitChange(0, 0, Duration.ofHours(2)))
                .isInstanceOf(WaitTimeoutException.class);
        assertThat(Duration.between(start, cluster.now())).isEqualTo(Duration.ofHours(7));
    }

    @Test
    void writeToADeadPeerFailsAfterEightTransmissionsAnd537Ms(TestCluster cluster, Context a, Context b) {
        Peer dead = Peer.rc(b);
        Peer writer = Peer.rc(a).connect(dead);
        cluster.kill("node-b");
        List<String> frames = Cables.record(cluster);
        Instant start = cluster.now();

        Completion done = writer.run(writer.writeTo(dead));

        assertThat(done.status()).isEqualTo(Completion.Status.RETRY_EXC_ERR);
        assertThat(frames).hasSize(8);
        assertThat(Duration.between(start, done.timestamp())).isBetween(RETRY_BUDGET, RETRY_BUDGET.plusNanos(100_000));
        assertThat(cluster.now()).isEqualTo(done.timestamp());
    }

    @Test
    void busyPollCrossesATimeoutInFewPollsAndSeesTheCompletionOnTime(TestCluster cluster, Context a, Context b) {
        Peer dead = Peer.rc(b);
        Peer writer = Peer.rc(a).connect(dead);
        cluster.kill("node-b");
        writer.qp().submit(writer.writeTo(dead));

        int polls = 0;
        List<Completion> done = List.of();
        for (; done.isEmpty(); polls++) {
            done = writer.cq().poll();
        }

        assertThat(polls).isLessThan(1000);
        assertThat(cluster.now()).isEqualTo(done.get(0).timestamp());
    }

    @Test
    void spinningOnMemoryOrStateLetsTimePassButReadingOnDoesNot(TestCluster cluster, Context a, Context b) {
        Peer target = Peer.rc(b);
        Peer writer = Peer.rc(a).connect(target);
        Instant start = cluster.now();
        for (int offset = 0; offset < 4096; offset += 8) {
            target.buffer().readLong(offset);
        }
        assertThat(cluster.now()).isEqualTo(start);

        cluster.spawn(() -> {
            cluster.sleep(Duration.ofMillis(100));
            writer.qp().post(SendRequest.write(new byte[] {7}, target.memory().remote(0)));
            cluster.sleep(Duration.ofMillis(100));
            writer.qp().modify(QpAttributes.to(QueuePair.State.ERR));
        });
        while (target.buffer().readLong(0) != 7) {}
        while (writer.qp().state() != QueuePair.State.ERR) {}

        assertThat(Duration.between(start, cluster.now()).toMillis()).isBetween(200L, 201L);
    }

    @Test
    void deadlockNamesEveryWait(TestCluster cluster, Context a, Context b) {
        CompletionQueue cq = a.createCq(1);
        cluster.spawn("server", () -> b.asyncEvents().await());
        Task<Completion> client = cluster.spawn("client", () -> cq.await());

        assertThatThrownBy(client::join)
                .isInstanceOf(AssertionError.class)
                .hasMessageContainingAll(
                        "Deadlock",
                        "the test waits for the end of task client",
                        "task server waits for an asynchronous event on node-b",
                        "task client waits for a completion of " + cq);
    }

    @Test
    void endlessRnrRetriesCountAsADeadlock(Context a, Context b) {
        Peer sender = Peer.rc(a).connect(Peer.rc(b));
        sender.qp().post(SendRequest.send());

        assertThatThrownBy(sender.cq()::await)
                .isInstanceOf(AssertionError.class)
                .hasMessageContainingAll("RNR", "the test waits for a completion");
    }

    @Test
    void exceptionInsideTheSimulationReachesTheTestWhoeverDrivesTheClock(TestCluster cluster, Context a, Context b) {
        Peer target = Peer.rc(b);
        Peer writer = Peer.rc(a).connect(target);
        Cables.tap(cluster, crossing -> {
            throw new ArithmeticException();
        });
        cluster.spawn(() -> writer.qp().submit(writer.writeTo(target)));

        assertThatThrownBy(() -> cluster.sleep(SOON)).isInstanceOf(ArithmeticException.class);
        Cables.tap(cluster, null);
    }

    @Test
    void threadThatWasNotSpawnedIsToldSo(TestCluster cluster) {
        Task<Void> starter = cluster.spawn(() -> {
            CompletableFuture.runAsync(() -> cluster.sleep(SOON), task -> new Thread(task).start())
                    .join();
        });
        assertThatThrownBy(starter::join).hasMessageContaining("Start it with spawn");
    }

    @Test
    void interruptFreesATestWhoseTaskBlocksOutsideTheSimulation(TestCluster cluster) {
        Thread test = Thread.currentThread();
        Task<Void> blocked = cluster.spawn(() -> {
            test.interrupt();
            new CountDownLatch(1).await();
        });

        assertThatThrownBy(() -> cluster.sleep(SOON)).isInstanceOf(CancellationException.class);
        assertThat(Thread.interrupted()).isTrue();
        assertThatThrownBy(blocked::join).hasCauseInstanceOf(InterruptedException.class);
    }

    @Test
    void codeThatTakesAnAddressRunsUnchanged(TestCluster cluster) {
        try (Cluster own = Cluster.connect(cluster.address());
                Context context = own.open("node-b")) {
            assertThat(context.device().device()).isEqualTo("mlx4");
        }
    }

    @Test
    void seedFixesEveryFrameTimestampAndTurn() {
        List<String> first = race(1);

        assertThat(first).hasSizeGreaterThan(300).isEqualTo(race(1));
        assertThat(LongStream.rangeClosed(2, 5)
                        .mapToObj(seed -> race(seed).stream()
                                .filter(line -> line.startsWith("turn"))
                                .toList())
                        .distinct())
                .hasSizeGreaterThan(1);
    }

    /** Three tasks race for a counter, and one dies and comes back. Returns all frames, turns and incidents. */
    private static List<String> race(long seed) {
        try (TestCluster cluster =
                TestCluster.builder().nodes(4).virtualTime(true).seed(seed).start()) {
            List<String> log = Cables.record(cluster);
            Peer home = Peer.rc(cluster.open("node-d"));
            List<Task<Void>> racers = Stream.of("node-a", "node-b", "node-c")
                    .map(node -> cluster.spawn(() -> {
                        Peer racer = Peer.rc(cluster.open(node));
                        QueuePair.connect(racer.qp(), home.pd().createQp(QueuePair.Type.RC, home.cq()));
                        for (int i = 0; i < 25; i++) {
                            racer.run(SendRequest.fetchAdd(
                                    racer.memory().sge(0, 8), home.memory().remote(0), 1));
                            log.add("turn " + node + " " + racer.buffer().readLong(0));
                        }
                        log.add(racer.run(SendRequest.write(new byte[1], new RemoteAddress(0, 1)))
                                .timestamp()
                                .toString());
                        cluster.restart(node);
                    }))
                    .toList();
            racers.forEach(Task::join);
            assertThat(home.buffer().readLong(0)).isEqualTo(75);
            cluster.client().incidents().forEach(incident -> log.add(incident.toString()));
            return log;
        }
    }
}
