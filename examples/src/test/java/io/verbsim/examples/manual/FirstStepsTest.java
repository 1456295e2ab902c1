package io.verbsim.examples.manual;

import static io.verbsim.sdk.Access.LOCAL_WRITE;
import static io.verbsim.sdk.Access.REMOTE_ATOMIC;
import static io.verbsim.sdk.Access.REMOTE_READ;
import static io.verbsim.sdk.Access.REMOTE_WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.CompletionQueue;
import io.verbsim.sdk.Connection;
import io.verbsim.sdk.ConnectionOptions;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.Fault;
import io.verbsim.sdk.FaultSpec;
import io.verbsim.sdk.Listener;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.TransportType;
import io.verbsim.testkit.NodeSpec;
import io.verbsim.testkit.Task;
import io.verbsim.testkit.TestCluster;
import io.verbsim.testkit.WithCluster;
import java.time.Duration;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

/** The blocks that start from nothing. */
final class FirstStepsTest {
    @Test
    @WithCluster(virtualTime = true)
    void remoteFetchAdd(TestCluster started) {
        String address = started.address();
        try (Cluster cluster = Cluster.connect(address);
                Context a = cluster.open("node-a");
                Context b = cluster.open("node-b")) {
            MemoryRegion counter = b.allocPd().allocRegion(16, LOCAL_WRITE, REMOTE_READ, REMOTE_ATOMIC);
            MemoryRegion result = a.allocPd().allocRegion(16, LOCAL_WRITE);
            CompletionQueue cqA = a.createCq(256);
            QueuePair qpA = result.pd().createQp(QueuePair.Type.RC, cqA);
            QueuePair qpB = counter.pd().createQp(QueuePair.Type.RC);
            QueuePair.connect(qpA, qpB);

            qpA.post(
                    SendRequest.fetchAdd(result.sge(0, 8), counter.remote(0), 1).id(7));
            Completion done = cqA.await(Duration.ofSeconds(1));
            if (!done.ok()) System.err.println(cluster.explain(done));
            assertEquals(1, counter.buffer().readLong(0));
        }
    }

    @Nested
    @WithCluster(virtualTime = true)
    class DeadPeerTest {
        @Test
        void writeToADeadPeerFails(TestCluster cluster, Context a, Context b) {
            MemoryRegion target = b.allocPd().allocRegion(8, LOCAL_WRITE, REMOTE_WRITE);
            QueuePair qp = a.allocPd().createQp(QueuePair.Type.RC);
            QueuePair.connect(qp, target.pd().createQp(QueuePair.Type.RC));

            cluster.kill("node-b");
            qp.post(SendRequest.write(new byte[8], target.remote(0)));

            assertEquals(Completion.Status.RETRY_EXC_ERR, qp.sendCq().await().status());
        }
    }

    @Test
    void clusterWithoutTheExtension() {
        try (TestCluster cluster = TestCluster.builder()
                .node(NodeSpec.of("mlx4").name("client").vlan(7))
                .node(NodeSpec.of("mlx4").name("server").vlan(7))
                .virtualTime(true)
                .seed(1)
                .start()) {
            Context client = cluster.open("client");
            Context server = cluster.open("server");
            MemoryRegion inbox = server.allocPd().allocRegion(64, LOCAL_WRITE);
            QueuePair out = client.allocPd().createQp(QueuePair.Type.RC);
            QueuePair in = inbox.pd().createQp(QueuePair.Type.RC);
            QueuePair.connect(out, in);

            Task<Long> received = cluster.spawn("server", () -> {
                cluster.sleep(Duration.ofSeconds(1));
                in.post(ReceiveRequest.into(inbox.sge()));
                return in.receiveCq().await().byteLength();
            });
            out.post(SendRequest.send(new byte[5]));
            assertEquals(5, received.join());
        }
    }

    @Test
    @WithCluster(virtualTime = true, fabric = "{version: 1, hosts: [a, b], defaults: {rate: 100Gbps, latency: 1us}}")
    void goodput(Context a, Context b) {
        MemoryRegion source = a.allocPd().allocRegion(4 << 20, LOCAL_WRITE);
        MemoryRegion target = b.allocPd().allocRegion(4 << 20, LOCAL_WRITE, REMOTE_WRITE);
        QueuePair qp = source.pd().createQp(QueuePair.Type.RC);
        QueuePair.connect(qp, target.pd().createQp(QueuePair.Type.RC));

        qp.post(SendRequest.write(source.sge(), target.remote(0)));
        qp.post(SendRequest.write(source.sge(), target.remote(0)));
        Duration one = Duration.between(
                qp.sendCq().await().timestamp(), qp.sendCq().await().timestamp());

        assertEquals(98.04, 8.0 * (4 << 20) / one.toNanos(), 0.02);
    }

    @Test
    @WithCluster(virtualTime = true, fabricFile = "fabrics/leaf-spine.yaml")
    void spineDiesDuringATransfer(TestCluster cluster) {
        Context a = cluster.open("node-a");
        Context c = cluster.open("node-c");
        MemoryRegion source = a.allocPd().allocRegion(4 << 20, LOCAL_WRITE);
        MemoryRegion target = c.allocPd().allocRegion(4 << 20, LOCAL_WRITE, REMOTE_WRITE);
        QueuePair qp = source.pd().createQp(QueuePair.Type.RC);
        QueuePair.connect(qp, target.pd().createQp(QueuePair.Type.RC));

        qp.post(SendRequest.write(source.sge(), target.remote(0)));
        cluster.sleep(Duration.ofNanos(100_000));
        try (Fault dead = cluster.client().faults().add(FaultSpec.linkDown().node("spine-1"))) {
            assertTrue(qp.sendCq().await().ok());
            assertEquals(
                    "[node-a > leaf-1 > spine-2 > leaf-2 > node-c]",
                    cluster.client().route("node-a", "node-c").toString());
        }
    }

    @Test
    @WithCluster(virtualTime = true)
    void connectionManagerJoinsAClientAndAServer(TestCluster cluster, Context a, Context b) {
        QueuePair clientQp = a.allocPd().createQp(QueuePair.Type.RC);
        MemoryRegion region = b.allocPd().allocRegion(8, LOCAL_WRITE);
        QueuePair serverQp = region.pd().createQp(QueuePair.Type.RC);
        byte[] hello = {1, 2, 3};
        Listener listener = b.listen(7174);
        Task<Connection> server = cluster.spawn(() -> {
            Connection request = listener.await();
            serverQp.init();
            serverQp.post(ReceiveRequest.into(region.sge()));
            request.accept(serverQp);
            return request;
        });

        Connection connection =
                clientQp.connect("node-b", 7174, ConnectionOptions.defaults().privateData(hello));
        connection.disconnect();

        assertThat(server.join().privateData()).startsWith(hello);
        server.join().awaitDisconnected(Duration.ofSeconds(1));
    }

    @Test
    @WithCluster(virtualTime = true, devices = "cxgb3")
    void twoCxgb3NodesSpeakIwarp(Context a, Context b) {
        QueuePair qpA = a.allocPd().createQp(QueuePair.Type.RC);
        QueuePair qpB = b.allocPd().createQp(QueuePair.Type.RC);

        Listener listener = b.listen(7174);
        Connection active = qpA.startConnect("node-b", 7174, ConnectionOptions.defaults());
        listener.await().accept(qpB);
        active.awaitEstablished();
        assertEquals(TransportType.IWARP, qpA.transport());
    }
}
