package io.verbsim.testkit;

import static io.verbsim.sdk.Access.LOCAL_WRITE;
import static io.verbsim.sdk.Access.REMOTE_WRITE;
import static io.verbsim.testkit.Peer.SOON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbsim.sdk.AsyncEvent;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.CompletionQueue;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.Errno;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QpOptions;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.QueuePair.State;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.RefusedException;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.WaitTimeoutException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the SDK and the agent must get right together, over real sockets and threads. */
@WithCluster
class SdkQueuesTest {
    private static void assertRefused(Errno errno, Runnable call) {
        assertThatThrownBy(call::run)
                .isInstanceOfSatisfying(
                        RefusedException.class, e -> assertThat(e.errno()).isEqualTo(errno));
    }

    private static SendRequest[] times(int count, SendRequest request) {
        return Collections.nCopies(count, request).toArray(SendRequest[]::new);
    }

    @Test
    void sendQueueStaysFullUntilItsCompletionsArePolled(Context first, Context second) {
        Peer b = Peer.rc(second);
        Peer a = Peer.of(first, 512, cq -> QpOptions.of(QueuePair.Type.RC, cq).maxSendWr(4))
                .connect(b);
        a.qp().post(times(a.qp().maxSendWr(), a.writeTo(b)));
        first.select(SOON, a.cq());

        assertRefused(Errno.ENOMEM, () -> a.qp().post(a.writeTo(b)));
        a.cq().await();
        assertThatThrownBy(() -> a.qp().post(a.writeTo(b).id(1), a.writeTo(b).id(2)))
                .isInstanceOfSatisfying(
                        RefusedException.class, e -> assertThat(e.requestId()).hasValue(2));
    }

    @Test
    void queueFullOfUnsignaledWorkEndsTheWaitForIt(Context first, Context second) {
        Peer b = Peer.rc(second);
        Peer a = Peer.rc(first).connect(b);
        a.qp().submit(times(a.qp().maxSendWr(), a.writeTo(b).unsignaled()));
        a.qp().submit(a.writeTo(b));

        assertRefused(Errno.ENOMEM, a.cq()::await);
    }

    @Test
    void resetAndCloseRetractUnpolledCompletionsAndFreeTheirSlots(Context first, Context second) {
        Peer a = Peer.of(first, 7, cq -> QpOptions.of(QueuePair.Type.RC, cq));
        QueuePair other = a.pd().createQp(QueuePair.Type.RC, a.cq());
        for (int round = 0; round < 20; round++) {
            QueuePair doomed = a.pd().createQp(QueuePair.Type.RC, a.cq());
            for (QueuePair qp : List.of(a.qp(), other, doomed)) {
                qp.init();
                qp.post(ReceiveRequest.into().id(round), ReceiveRequest.into().id(round));
                qp.modify(QpAttributes.to(State.ERR));
            }
            a.qp().modify(QpAttributes.to(State.RESET));
            doomed.close();

            assertThat(a.cq().poll()).map(Completion::qpNumber).containsExactly(other.number(), other.number());
            other.modify(QpAttributes.to(State.RESET));
        }
        assertThat(first.asyncEvents().poll()).isEmpty();
    }

    @Test
    void cqThatNobodyPollsOverruns(Context first, Context second) {
        Peer b = Peer.rc(second);
        Peer a = Peer.of(first, 3, cq -> QpOptions.of(QueuePair.Type.RC, cq)).connect(b);
        a.qp().post(times(a.cq().capacity() + 2, a.writeTo(b)));

        AsyncEvent event = first.asyncEvents().await(SOON);
        assertThat(event.type()).isEqualTo(AsyncEvent.Type.CQ_ERR);
        assertThat(event.cq()).containsSame(a.cq());
        a.cq().poll();
        assertThatThrownBy(() -> a.cq().await(Duration.ofMillis(1))).hasMessageContaining("The CQ had failed: CQ_ERR");
    }

    @Test
    void slotPolledOnOneContextIsFreeForAMessageFromAnother(Context first, Context second) {
        Peer b = Peer.of(second, 7, cq -> QpOptions.of(QueuePair.Type.RC, cq));
        Peer a = Peer.rc(first).connect(b);
        b.qp().post(Collections.nCopies(100, ReceiveRequest.into()).toArray(ReceiveRequest[]::new));
        for (int i = 0; i < 100; i++) {
            if (i >= b.cq().capacity()) {
                assertThat(b.cq().await(SOON).ok()).isTrue();
            }
            assertThat(a.run(SendRequest.send()).ok()).isTrue();
        }

        assertThat(b.cq().await(b.cq().capacity(), SOON)).allMatch(Completion::ok);
        assertThat(second.asyncEvents().poll()).isEmpty();
    }

    @Test
    void automaticAcknowledgementNeedsNoPolling(Context first, Context second) {
        Peer b = Peer.rc(second);
        CompletionQueue cq = first.createCq(3, CompletionQueue.Acknowledgement.AUTOMATIC);
        Peer a =
                Peer.of(first, 1, unused -> QpOptions.of(QueuePair.Type.RC, cq)).connect(b);
        a.qp().post(times(100, a.writeTo(b)));

        assertThat(cq.await(100, SOON)).allMatch(Completion::ok);
    }

    @Test
    void threadsShareAContextAndLoseNoAddition(TestCluster cluster, Context first, Context second) {
        Peer home = Peer.rc(second);
        int adds = 3000;
        List<Task<Void>> threads = IntStream.range(0, 4)
                .mapToObj(thread -> cluster.spawn(() -> {
                    Peer adder = Peer.rc(first);
                    QueuePair.connect(adder.qp(), home.pd().createQp(QueuePair.Type.RC, home.cq()));
                    SendRequest add = SendRequest.fetchAdd(
                            adder.memory().sge(0, 8), home.memory().remote(0), 1);
                    for (int posted = 0, done = 0; done < adds; ) {
                        while (posted < adds && posted - done < adder.qp().maxSendWr()) {
                            adder.qp().submit(add.id(posted++));
                        }
                        Completion completion = adder.cq().await(SOON);
                        assertThat(completion.ok()).isTrue();
                        assertThat(completion.id()).isEqualTo(done++);
                    }
                }))
                .toList();
        threads.forEach(Task::join);

        assertThat(home.buffer().readLong(0)).isEqualTo(4L * adds);
    }

    @Test
    void bufferOfManyChunksCrossesIntact(TestCluster cluster, Context first, Context second) {
        Peer b = Peer.rc(second);
        Peer a = Peer.rc(first).connect(b);
        byte[] data = new byte[(9 << 20) + 3];
        new Random(cluster.seed()).nextBytes(data);
        MemoryRegion from = a.pd().register(first.allocate(data.length + 5));
        MemoryRegion to = b.pd().register(second.allocate(data.length), LOCAL_WRITE, REMOTE_WRITE);

        from.buffer().write(5, data);
        assertThat(a.run(SendRequest.write(from.sge(5, data.length), to.remote(0)))
                        .ok())
                .isTrue();

        assertThat(Arrays.mismatch(to.buffer().read(), data)).isEqualTo(-1);
    }

    @Test
    void watchSeesAnIncomingWriteAndBlocksNoOtherCall(TestCluster cluster, Context first, Context second) {
        Peer b = Peer.rc(second);
        Peer a = Peer.rc(first).connect(b);
        Task<Long> watcher = cluster.spawn(() -> b.buffer().awaitChange(0, 0, SOON));
        assertThatThrownBy(() -> b.buffer().awaitChange(0, 0, Duration.ofMillis(20)))
                .isInstanceOf(WaitTimeoutException.class);

        a.buffer().writeLong(0, 42);
        a.run(a.writeTo(b));

        assertThat(watcher.join()).isEqualTo(42);
    }

    @Test
    void closingAContextFreesAllThatItHeld(Cluster cluster) {
        // Each takes more than a third of the node's quota.
        for (int i = 0; i < 4; i++) {
            try (Context context = cluster.open("node-a")) {
                MemoryRegion region = context.allocPd().register(context.allocate(3L << 30));
                assertRefused(Errno.EBUSY, region.buffer()::close);
                assertRefused(Errno.EBUSY, region.pd()::close);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void unknownNodeIsRefusedByName(boolean direct, TestCluster test) {
        try (Cluster cluster = Cluster.builder(test.address()).direct(direct).connect()) {
            assertThatThrownBy(() -> cluster.open("node-x"))
                    .isInstanceOf(RefusedException.class)
                    .hasMessageContaining("node-x");
        }
    }

    @Test
    void agentIsNotMistakenForAFabric(Cluster cluster) {
        assertThatThrownBy(() -> Cluster.connect(cluster.nodes().get(0).agentAddress()))
                .hasMessageContaining("is not a verbsim fabric");
    }
}
