package io.verbsim.testkit.topology;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.sdk.Completion;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.Explanation;
import io.verbsim.sdk.FaultSpec;
import io.verbsim.sdk.Incident;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QueuePair;
import io.verbsim.testkit.Cables;
import io.verbsim.testkit.Peer;
import io.verbsim.testkit.TestCluster;
import io.verbsim.testkit.WithCluster;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A node's agent stops for a while, with much traffic on its way there. */
@WithCluster(nodes = 3, virtualTime = true)
class StoppedServerTest {
    private static final int MEBIBYTE = 1 << 20;
    private static final int MESSAGES = 32;
    private static final Duration STOP = Duration.ofSeconds(10);

    @Test
    void itsSendersWaitAndSayWhyWhileTheirOtherTrafficGoesOn(TestCluster cluster, Context a, Context b, Context c) {
        Bulk stuck = unreliable(a, b);
        List<Bulk> reliable =
                Stream.generate(() -> Bulk.between(a, b, MEBIBYTE)).limit(8).toList();
        Bulk other = Bulk.between(a, c, 4 * MEBIBYTE);
        Duration alone = time(cluster, other);

        Cables.pause(cluster, "node-b", STOP);
        reliable.forEach(Bulk::write);
        IntStream.range(0, MESSAGES).forEach(message -> stuck.write());
        cluster.sleep(Duration.ofSeconds(2));

        assertThat(time(cluster, other)).isEqualTo(alone);
        int sent = stuck.from().cq().poll().size();
        assertThat(sent).isLessThan(8);
        assertThat(cluster.client().diagnose())
                .flatExtracting(Explanation::incidents)
                .extracting(Incident::code)
                .contains("WAITING_IN_QUEUE");
        assertThat(stuck.from().cq().await(MESSAGES - sent, STOP)).allMatch(Completion::ok);
        reliable.forEach(Bulk::awaitWrite);
        assertThat(cluster.client().incidents()).isEmpty();
    }

    @Test
    void waitEndsWhenItDies(TestCluster cluster, Context a, Context b) {
        Bulk stuck = unreliable(a, b);
        Bulk reliable = Bulk.between(a, b, MEBIBYTE);
        Cables.pause(cluster, "node-b", STOP);
        reliable.write();
        IntStream.range(0, MESSAGES).forEach(message -> stuck.write());
        cluster.sleep(Duration.ofSeconds(2));

        cluster.kill("node-b");

        assertThat(stuck.from().cq().await(MESSAGES, Duration.ofSeconds(1))).allMatch(Completion::ok);
        Completion failed = reliable.from().cq().await(Duration.ofSeconds(1));
        assertThat(failed.status()).isEqualTo(Completion.Status.RETRY_EXC_ERR);
    }

    @Test
    void cutLinkFailsARequestAfterExactlyItsTimeouts(TestCluster cluster, Context a, Context b) {
        Peer from = Peer.rc(a);
        Peer to = Peer.rc(b);
        QueuePair.connect(from.qp(), to.qp(), QpAttributes.none().timeout(10).retryCount(3));
        cluster.client().faults().add(FaultSpec.linkDown().node("node-b"));

        from.qp().post(from.writeTo(to));
        Instant posted = cluster.now();
        Completion failed = from.cq().await(STOP);

        assertThat(failed.status()).isEqualTo(Completion.Status.RETRY_EXC_ERR);
        assertThat(Duration.between(posted, failed.timestamp()))
                .isCloseTo(Duration.ofNanos(4 * (4096 << 10)), Duration.ofNanos(2000));
    }

    private static Bulk unreliable(Context from, Context to) {
        Peer receiver = Peer.of(to, QueuePair.Type.UC);
        return Bulk.of(Peer.of(from, QueuePair.Type.UC).connect(receiver), receiver, MEBIBYTE);
    }

    private static Duration time(TestCluster cluster, Bulk bulk) {
        Instant start = cluster.now();
        return Duration.between(start, bulk.write().awaitWrite().timestamp());
    }
}
