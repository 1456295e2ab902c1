package io.verbsim.fuzz;

import static io.verbsim.sdk.Access.LOCAL_WRITE;
import static io.verbsim.sdk.Access.MW_BIND;
import static io.verbsim.sdk.Access.REMOTE_ATOMIC;
import static io.verbsim.sdk.Access.REMOTE_READ;
import static io.verbsim.sdk.Access.REMOTE_WRITE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.verbsim.runtime.host.VirtualNetwork;
import io.verbsim.runtime.link.Tap;
import io.verbsim.sdk.AddressVector;
import io.verbsim.sdk.Buffer;
import io.verbsim.sdk.CaptureOptions;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.CompletionQueue;
import io.verbsim.sdk.Connection;
import io.verbsim.sdk.ConnectionFailedException;
import io.verbsim.sdk.ConnectionOptions;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.Listener;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.MemoryWindow;
import io.verbsim.sdk.ProtectionDomain;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.RefusedException;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.WaitTimeoutException;
import io.verbsim.testkit.TestCluster;
import io.verbsim.testkit.VirtualParts;
import io.verbsim.testkit.internal.LocalCluster;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;

/** Two nodes connect, use every kind of packet, and part. What they send passes a tap on its way to the fabric. */
final class Conversation {
    private static final int PORT = 7174;
    private static final int GUARD = 64;
    private static final int REGION = 8192;

    /** Three packets. */
    private static final int LONG = 2100;

    private static final Duration A_WHILE = Duration.ofSeconds(10);

    /** Longer than anything is repeated or remembered. */
    private static final Duration AGES = Duration.ofDays(30);

    private final Scene scene;
    private final TestCluster cluster;
    private final End a;
    private final End b;

    private Conversation(Scene scene, TestCluster cluster) {
        this.scene = scene;
        this.cluster = cluster;
        a = new End(cluster.open("a"));
        b = new End(cluster.open("b"));
    }

    /** What the nodes send when nothing comes between them. */
    static List<byte[]> frames(Scene scene) {
        List<byte[]> frames = new ArrayList<>();
        List<Completion> completions = hold(scene, crossing -> {
            frames.add(crossing.frame());
            crossing.pass();
        });
        assertTrue(!completions.isEmpty() && completions.stream().allMatch(Completion::ok), completions::toString);
        return frames;
    }

    /** Checks what must hold whatever the tap does, and returns the completions. */
    static List<Completion> hold(Scene scene, Tap tap) {
        try (TestCluster cluster = scene.start()) {
            VirtualNetwork network = VirtualParts.network(cluster);
            network.tap(crossing -> {
                if (crossing.to().equals(LocalCluster.FABRIC)) {
                    tap.onFrame(crossing);
                } else {
                    crossing.pass();
                }
            });
            cluster.client().captures().start(OutputStream.nullOutputStream(), CaptureOptions.defaults());
            List<Completion> completions = new Conversation(scene, cluster).run();
            cluster.sleep(AGES);
            assertTrue(network.clock().idle(), "a timer outlives every context");
            return completions;
        }
    }

    private List<Completion> run() {
        try {
            talk();
        } catch (ConnectionFailedException | RefusedException | WaitTimeoutException spoiled) {
            // A changed frame may end the conversation at any point, in one of these ways.
        }
        cluster.sleep(Duration.ofMinutes(10));
        List<Completion> completions = new ArrayList<>(a.finish());
        completions.addAll(b.finish());
        completions.stream().filter(done -> !done.ok()).limit(2).forEach(cluster.client()::explain);
        cluster.client().diagnose();
        a.context.close();
        b.context.close();
        return completions;
    }

    private void talk() {
        Listener listener = b.context.listen(PORT);
        QueuePair from = a.qp(QueuePair.Type.RC);
        QueuePair to = b.qp(QueuePair.Type.RC);
        ConnectionOptions options = ConnectionOptions.defaults().rnrRetry(2).privateData(new byte[] {1, 2, 3});
        b.receive(to, 2);
        Connection active = from.startConnect("b", PORT, options);
        listener.await(A_WHILE).startAccept(to, options);
        active.awaitEstablished();

        var window = b.pd.allocWindow(MemoryWindow.Type.TYPE_2).over(b.memory, 0, 64, REMOTE_WRITE);
        a.post(from, SendRequest.send(a.memory.sge(0, LONG)));
        cluster.sleep(Duration.ofMillis(1));
        b.post(to, SendRequest.bind(window));
        a.post(from, SendRequest.write(a.memory.sge(0, LONG), b.memory.remote(REGION - LONG)));
        a.post(from, SendRequest.read(a.memory.sge(REGION - LONG, LONG), b.readOnly.remote(0)));
        a.post(from, SendRequest.write(a.memory.sge(0, 5), b.memory.remote(0)));
        a.post(from, SendRequest.read(a.memory.sge(0, 7), b.memory.remote(REGION - 7)));
        a.post(from, SendRequest.send(a.memory.sge(0, 3)).invalidate(window.rkey()));
        if (scene.hasUnreliable()) {
            a.post(from, SendRequest.fetchAdd(a.memory.sge(0, 8), b.memory.remote(REGION - 8), 1));
            a.post(from, SendRequest.compareSwap(a.memory.sge(8, 8), b.memory.remote(0), 0, 1));
            talkUnreliably();
        }
        cluster.sleep(A_WHILE);
        active.disconnect();
    }

    private void talkUnreliably() {
        QueuePair from = a.qp(QueuePair.Type.UC);
        QueuePair to = b.qp(QueuePair.Type.UC);
        QueuePair.connect(from, to);
        b.receive(to, 2);
        a.post(from, SendRequest.send(a.memory.sge(0, 9)).immediate(1));
        a.post(
                from,
                SendRequest.write(a.memory.sge(0, LONG), b.memory.remote(REGION - LONG))
                        .immediate(2));

        from = a.qp(QueuePair.Type.UD);
        to = b.qp(QueuePair.Type.UD);
        from.bringUp();
        to.bringUp();
        String group = scene == Scene.INFINIBAND ? "ff12::1" : "::ffff:239.0.0.1";
        to.attach(group);
        b.receive(to, 2);
        a.post(
                from,
                SendRequest.send(a.memory.sge(0, 30))
                        .to(a.pd.createAh(b.context.port().address()), to.number(), QueuePair.DEFAULT_QKEY));
        a.post(
                from,
                SendRequest.send(a.memory.sge(0, 30))
                        .to(a.pd.createAh(AddressVector.ofGid(group)), QueuePair.MULTICAST, QueuePair.DEFAULT_QKEY));
    }

    /** A buffer holds a guard, a region that allows everything, and one that can only be read. */
    private final class End {
        final Context context;
        final ProtectionDomain pd;
        final CompletionQueue cq;
        final MemoryRegion memory;
        final MemoryRegion readOnly;
        private final List<QueuePair> qps = new ArrayList<>();
        private final Buffer buffer;
        private long posted;

        End(Context context) {
            this.context = context;
            pd = context.allocPd();
            cq = context.createCq(64);
            buffer = context.allocate(GUARD + REGION + LONG);
            memory = scene.hasUnreliable()
                    ? pd.register(buffer, GUARD, REGION, LOCAL_WRITE, REMOTE_WRITE, REMOTE_READ, REMOTE_ATOMIC, MW_BIND)
                    : pd.register(buffer, GUARD, REGION, LOCAL_WRITE, REMOTE_WRITE, REMOTE_READ, MW_BIND);
            readOnly = pd.register(buffer, GUARD + REGION, LONG, REMOTE_READ);
            buffer.write(0, filled(GUARD + REGION + LONG, 0xa5));
            buffer.write(GUARD, filled(REGION, 0x11));
        }

        QueuePair qp(QueuePair.Type type) {
            QueuePair qp = pd.createQp(type, cq);
            qp.init();
            qps.add(qp);
            return qp;
        }

        void post(QueuePair qp, SendRequest request) {
            qp.post(request.id(posted));
            posted++;
        }

        void receive(QueuePair qp, int count) {
            for (int done = 0; done < count; done++) {
                qp.post(ReceiveRequest.into(memory.sge(REGION - LONG, LONG)).id(posted));
                posted++;
            }
        }

        List<Completion> finish() {
            qps.forEach(qp -> qp.modify(QpAttributes.to(QueuePair.State.ERR)));
            cluster.sleep(A_WHILE);
            List<Completion> completions = cq.poll(64);
            assertEquals(
                    LongStream.range(0, posted).boxed().toList(),
                    completions.stream().map(Completion::id).sorted().toList(),
                    () -> "each request completes once: " + completions);
            assertArrayEquals(filled(GUARD, 0xa5), buffer.read(0, GUARD), "memory that is not registered");
            assertArrayEquals(filled(LONG, 0xa5), buffer.read(GUARD + REGION, LONG), "memory that is read-only");
            return completions;
        }
    }

    private static byte[] filled(int length, int value) {
        byte[] bytes = new byte[length];
        Arrays.fill(bytes, (byte) value);
        return bytes;
    }
}
