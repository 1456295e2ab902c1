package io.verbsim.testkit.iwarp;

import static io.verbsim.sdk.Access.LOCAL_WRITE;
import static io.verbsim.sdk.Access.MW_BIND;
import static io.verbsim.sdk.Access.REMOTE_READ;
import static io.verbsim.sdk.Access.REMOTE_WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.runtime.link.Tap;
import io.verbsim.sdk.Buffer;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.CompletionQueue;
import io.verbsim.sdk.Connection;
import io.verbsim.sdk.ConnectionOptions;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.Listener;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.ProtectionDomain;
import io.verbsim.sdk.QpOptions;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.SendRequest;
import io.verbsim.testkit.Cables;
import io.verbsim.testkit.NodeSpec;
import io.verbsim.testkit.TestCluster;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.function.UnaryOperator;

/** Two nodes with a connection from node-a to node-b, and in virtual time a record of what they send. */
final class Stream implements AutoCloseable {
    static final String DEVICE = "cxgb3";
    static final int PORT = 7174;
    static final int SIZE = 64 * Buffer.PAGE_SIZE;
    static final Duration SOON = Duration.ofMinutes(1);

    /** A QP with one CQ, and a region that allows everything. */
    record End(Context context, ProtectionDomain pd, CompletionQueue cq, QueuePair qp, MemoryRegion memory) {
        static End on(TestCluster cluster, String node) {
            Context context = cluster.open(node);
            ProtectionDomain pd = context.allocPd();
            CompletionQueue cq = context.createCq(512);
            QueuePair qp = pd.createQp(QpOptions.of(QueuePair.Type.RC, cq)
                    .maxSendWr(64)
                    .maxReceiveWr(64)
                    .maxSendSge(4)
                    .maxReceiveSge(4)
                    .maxInlineData(64));
            qp.init();
            return new End(
                    context,
                    pd,
                    cq,
                    qp,
                    pd.register(context.allocate(SIZE), LOCAL_WRITE, REMOTE_WRITE, REMOTE_READ, MW_BIND));
        }

        /** Fills the region with bytes that follow from the seed, and returns them. */
        byte[] fill(long seed) {
            byte[] data = new byte[SIZE];
            new SplittableRandom(seed).nextBytes(data);
            memory.buffer().write(0, data);
            return data;
        }

        void receive(long offset, long length) {
            qp.post(ReceiveRequest.into(memory.sge(offset, length)).id(offset));
        }

        Completion succeed(SendRequest request) {
            qp.post(request);
            return success();
        }

        Completion success() {
            Completion done = cq.await(SOON);
            assertThat(done.ok()).as("%s", done).isTrue();
            return done;
        }
    }

    final TestCluster cluster;
    final End a;
    final End b;
    final Connection active;
    final Connection passive;
    final Sniffer wire = new Sniffer();

    Stream() {
        this(start(true, 1), ConnectionOptions.defaults(), UnaryOperator.identity());
    }

    /** The last argument may put a tap of its own in the place of the one that records. */
    Stream(TestCluster cluster, ConnectionOptions options, UnaryOperator<Tap> tap) {
        this.cluster = cluster;
        if (cluster.isVirtualTime()) {
            Cables.tap(cluster, tap.apply(wire));
        }
        a = End.on(cluster, "node-a");
        b = End.on(cluster, "node-b");
        try (Listener listener = b.context().listen(PORT)) {
            active = a.qp().startConnect("node-b", PORT, options);
            passive = listener.await(SOON);
            passive.accept(b.qp());
            active.awaitEstablished();
        }
    }

    static TestCluster start(boolean virtualTime, long seed) {
        return TestCluster.builder()
                .nodes(2, NodeSpec.of(DEVICE))
                .virtualTime(virtualTime)
                .seed(seed)
                .start();
    }

    @Override
    public void close() {
        cluster.close();
    }
}
