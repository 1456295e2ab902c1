package io.verbsim.testkit.pairs;

import static io.verbsim.sdk.Access.LOCAL_WRITE;
import static io.verbsim.sdk.Access.REMOTE_READ;
import static io.verbsim.sdk.Access.REMOTE_WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.sdk.AddressHandle;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.CompletionQueue;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.Counters;
import io.verbsim.sdk.LinkLayer;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.ProtectionDomain;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QpOptions;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.SendRequest;
import io.verbsim.testkit.Cables;
import io.verbsim.testkit.NodeSpec;
import io.verbsim.testkit.TestCluster;
import io.verbsim.testkit.internal.LocalCluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Many nodes send to one while servers stop at random. Nothing is dropped or sent again, and every byte arrives. */
@Tag("seeded")
class IncastPropertyTest {
    private static final int MAX_SENDERS = 64;
    private static final int MAX_QPS = 1000;

    /** Several times what a queue takes before its senders are held. */
    private static final int TOTAL_BYTES = 20 << 20;

    private static final int DATAGRAM = 4096;
    private static final Duration PATIENCE = Duration.ofMinutes(10);

    private static final List<String> FABRICS = List.of(
            "hosts: %s",
            "defaults: {rate: 100Gbps, latency: 1us}\nhosts: %s",
            "defaults: {rate: 1Gbps}\nleaf_spine: {spines: 2, leaves: 5, hosts_per_leaf: 13}");

    enum Traffic {
        RC_WRITE,
        RC_READ,
        UC_WRITE,
        UD_SEND,
        IWARP_READ
    }

    static Stream<Arguments> cases() {
        Long replayed = Long.getLong("verbsim.seed");
        return Stream.of(Traffic.values())
                .flatMap(traffic -> (replayed == null
                                ? LongStream.rangeClosed(1, Integer.getInteger("verbsim.seeds", 2))
                                : LongStream.of(replayed))
                        .mapToObj(seed -> Arguments.of(traffic, seed)));
    }

    /** The first seed has the most senders and QPs. */
    @ParameterizedTest(name = "{0}, seed {1}")
    @MethodSource("cases")
    void nothingIsDroppedOrTimesOut(Traffic traffic, long seed) {
        SplittableRandom random = new SplittableRandom(seed ^ traffic.name().hashCode());
        int senders = seed == 1 ? MAX_SENDERS : random.nextInt(2, MAX_SENDERS + 1);
        int qps = seed == 1 ? MAX_QPS : random.nextInt(senders, MAX_QPS + 1);
        List<String> names = IntStream.rangeClosed(0, senders)
                .mapToObj(LocalCluster::nodeName)
                .toList();
        boolean iwarp = traffic == Traffic.IWARP_READ;
        NodeSpec node = NodeSpec.of(iwarp ? "cxgb3" : "mlx4")
                .linkLayer(!iwarp && random.nextBoolean() ? LinkLayer.INFINIBAND : LinkLayer.ETHERNET);
        String fabric = FABRICS.get(random.nextInt(FABRICS.size())).replace("%s", names.toString());
        try (TestCluster cluster = TestCluster.builder()
                .fabric("version: 1\n" + fabric)
                .node(node)
                .virtualTime(true)
                .seed(seed)
                .start()) {
            Incast incast = new Incast(cluster, traffic, names, qps, random);

            incast.post();
            Cables.pause(cluster, names.get(0), Duration.ofMillis(random.nextInt(1, 1000)));
            for (int pause = 0; pause < 30; pause++) {
                cluster.sleep(Duration.ofNanos(1L << random.nextInt(8, 28)));
                List<String> servers = List.of("fabric", names.get(0), names.get(random.nextInt(names.size())));
                Cables.pause(cluster, servers.get(random.nextInt(3)), Duration.ofNanos(1L << random.nextInt(10, 30)));
            }

            incast.check();
            assertThat(cluster.client().incidents()).isEmpty();
            for (Counters group : cluster.client().counters()) {
                group.values()
                        .forEach((name, value) -> assertThat(
                                        name.matches(".*(drop|discard|retrans|err|dupl).*") ? value : 0)
                                .as("%s of %s", name, group.name())
                                .isZero());
            }
        }
    }

    /** One node's part. All nodes have the same bytes at the same offsets, except the sink, which is to get them. */
    private record End(ProtectionDomain pd, CompletionQueue cq, MemoryRegion memory, long start) {
        static End open(Context context, long start, long length) {
            ProtectionDomain pd = context.allocPd();
            return new End(
                    pd,
                    context.createCq(2 * TOTAL_BYTES / DATAGRAM),
                    pd.register(context.allocate(length), LOCAL_WRITE, REMOTE_WRITE, REMOTE_READ),
                    start);
        }

        QueuePair createQp(QueuePair.Type type, int depth) {
            return pd.createQp(QpOptions.of(type, cq).maxSendWr(depth).maxReceiveWr(depth));
        }
    }

    private static final class Incast {
        /** Only timeouts that real silence causes fit into this: 66 us, and no retry. */
        private static final QpAttributes IMPATIENT =
                QpAttributes.none().timeout(4).retryCount(0);

        private final TestCluster cluster;
        private final Traffic traffic;
        private final int length;
        private final int datagramsPerQp;
        private final byte[] data;
        private final End sink;
        private final MemoryRegion datagrams;
        private final List<Runnable> posts = new ArrayList<>();
        private final Map<CompletionQueue, Integer> expected = new LinkedHashMap<>();

        Incast(TestCluster cluster, Traffic traffic, List<String> names, int qps, SplittableRandom random) {
            this.cluster = cluster;
            this.traffic = traffic;
            datagramsPerQp = TOTAL_BYTES / qps / DATAGRAM;
            length = datagramsPerQp * DATAGRAM;
            data = new byte[qps * length];
            random.nextBytes(data);
            sink = End.open(cluster.open(names.get(0)), 0, data.length);
            datagrams = sink.pd.register(sink.pd.context().allocate(2L * data.length), LOCAL_WRITE);
            int senders = names.size() - 1;
            for (int sender = 0; sender < senders; sender++) {
                int first = qps * sender / senders * length;
                int end = qps * (sender + 1) / senders * length;
                End source = End.open(cluster.open(names.get(sender + 1)), first, end - first);
                source.memory.buffer().write(0, Arrays.copyOfRange(data, first, end));
                for (int offset = first; offset < end; offset += length) {
                    prepare(source, offset);
                }
            }
        }

        void post() {
            posts.forEach(Runnable::run);
        }

        void check() {
            cluster.sleep(Duration.ofSeconds(30));
            byte[] arrived = sink.memory.buffer().read();
            expected.forEach((cq, count) -> {
                for (Completion done : cq.await(count, PATIENCE)) {
                    assertThat(done.ok()).as("%s", done).isTrue();
                    if (done.opcode() == Completion.Opcode.RECV) {
                        byte[] payload = datagrams.buffer().read(done.id() + QueuePair.GRH_LENGTH, DATAGRAM);
                        System.arraycopy(payload, 0, arrived, done.immediate().orElseThrow(), DATAGRAM);
                    }
                }
            });
            assertThat(Arrays.mismatch(arrived, data))
                    .as("the first wrong byte")
                    .isEqualTo(-1);
        }

        private void prepare(End source, int offset) {
            if (traffic == Traffic.UD_SEND) {
                prepareDatagrams(source, offset);
                return;
            }
            boolean unreliable = traffic == Traffic.UC_WRITE;
            QueuePair.Type type = unreliable ? QueuePair.Type.UC : QueuePair.Type.RC;
            QueuePair sending = source.createQp(type, 1);
            QueuePair receiving = sink.createQp(type, 1);
            new Pairing("", "", LinkLayer.ETHERNET, traffic == Traffic.IWARP_READ)
                    .connect(receiving, sending, unreliable ? QpAttributes.none() : IMPATIENT);
            long local = offset - source.start;
            if (unreliable || traffic == Traffic.RC_WRITE) {
                send(sending, SendRequest.write(source.memory.sge(local, length), sink.memory.remote(offset)));
            } else {
                send(receiving, SendRequest.read(sink.memory.sge(offset, length), source.memory.remote(local)));
            }
        }

        private void prepareDatagrams(End source, int offset) {
            QueuePair sending = source.createQp(QueuePair.Type.UD, datagramsPerQp);
            QueuePair receiving = sink.createQp(QueuePair.Type.UD, datagramsPerQp);
            sending.bringUp();
            receiving.bringUp();
            AddressHandle peer = source.pd.createAh(sink.pd.context().port().address());
            for (int at = offset; at < offset + length; at += DATAGRAM) {
                receiving.submit(ReceiveRequest.into(datagrams.sge(2L * at, 2 * DATAGRAM))
                        .id(2L * at));
                expected.merge(sink.cq, 1, Integer::sum);
                send(
                        sending,
                        SendRequest.send(source.memory.sge(at - source.start, DATAGRAM))
                                .to(peer, receiving.number(), QueuePair.DEFAULT_QKEY)
                                .immediate(at));
            }
        }

        private void send(QueuePair qp, SendRequest request) {
            posts.add(() -> qp.submit(request));
            expected.merge(qp.sendCq(), 1, Integer::sum);
        }
    }
}
