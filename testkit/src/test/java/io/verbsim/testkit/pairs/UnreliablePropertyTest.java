package io.verbsim.testkit.pairs;

import static io.verbsim.sdk.Access.LOCAL_WRITE;
import static io.verbsim.sdk.Access.REMOTE_WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.verbsim.sdk.AddressHandle;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.ProtectionDomain;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QpOptions;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.Sge;
import io.verbsim.sdk.SharedReceiveQueue;
import io.verbsim.testkit.Cables;
import io.verbsim.testkit.TestCluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** UC and UD under faults: a message arrives whole or not at all, and a lost packet costs only its own message. */
@Tag("seeded")
class UnreliablePropertyTest {
    private static final int MESSAGES = 100;
    private static final int SLOT = 4200;
    private static final int UC_MTU = 512;

    static Stream<Arguments> cases() {
        return Pairing.seeded(4)
                .flatMap(pair -> Stream.of(QueuePair.Type.UC, QueuePair.Type.UD)
                        .map(type -> Arguments.of(type, pair.get()[0], pair.get()[1])));
    }

    @ParameterizedTest(name = "{0}, {1}, seed {2}")
    @MethodSource("cases")
    void exactlyTheMessagesThatLostNoPacketArrive(QueuePair.Type type, Pairing pairing, long seed) {
        pairing.run(seed, cluster -> {
            Traffic traffic = new Traffic(cluster, type);
            SplittableRandom random = new SplittableRandom(seed);
            List<Boolean> lost = new ArrayList<>();
            Cables.tap(cluster, crossing -> {
                boolean first = crossing.from().equals("node-a");
                if (first) {
                    lost.add(random.nextInt(12) == 0);
                }
                if (!first || !lost.get(lost.size() - 1)) {
                    crossing.pass();
                }
            });
            List<Integer> arrived = traffic.run();
            Iterator<Boolean> packets = lost.iterator();
            List<Integer> whole = IntStream.range(0, MESSAGES)
                    .filter(message -> !Stream.generate(packets::next)
                            .limit(traffic.packets(message))
                            .toList()
                            .contains(true))
                    .boxed()
                    .toList();
            return assertThat(arrived).isEqualTo(whole).hasSizeBetween(1, MESSAGES - 1);
        });
    }

    @ParameterizedTest(name = "{0}, {1}, seed {2}")
    @MethodSource("cases")
    void whatArrivesInAStormIsIntact(QueuePair.Type type, Pairing pairing, long seed) {
        pairing.run(seed, cluster -> {
            Traffic traffic = new Traffic(cluster, type);
            Cables.tap(cluster, Weather.stormy(seed));
            return assertThat(traffic.run()).hasSizeGreaterThan(MESSAGES / 3);
        });
    }

    /** Messages that each carry their number as the immediate. */
    private static final class Traffic {
        final TestCluster cluster;
        final boolean datagrams;
        final SplittableRandom random;
        final int[] lengths;
        final byte[] data = new byte[MESSAGES * SLOT];
        final QueuePair sender;
        final QueuePair receiver;
        final MemoryRegion source;
        final MemoryRegion received;
        final MemoryRegion written;

        Traffic(TestCluster cluster, QueuePair.Type type) {
            Context a = cluster.open("node-a");
            Context b = cluster.open("node-b");
            assumeTrue(
                    a.device().qpTypes().contains(type) && b.device().qpTypes().contains(type),
                    "a device has no " + type);
            this.cluster = cluster;
            datagrams = type == QueuePair.Type.UD;
            random = new SplittableRandom(cluster.seed()).split();
            lengths = random.ints(MESSAGES, 0, datagrams ? 4097 : 4 * UC_MTU).toArray();
            random.nextBytes(data);
            ProtectionDomain pd = b.allocPd();
            SharedReceiveQueue srq = random.nextBoolean() ? pd.createSrq(2 * MESSAGES, 1) : null;
            QpOptions options = QpOptions.of(type, b.createCq(2 * MESSAGES)).maxReceiveWr(2 * MESSAGES);
            receiver = pd.createQp(srq == null ? options : options.srq(srq));
            sender = a.allocPd()
                    .createQp(QpOptions.of(type, a.createCq(MESSAGES)).maxSendWr(MESSAGES));
            source = sender.pd().register(a.allocate(data.length));
            source.buffer().write(0, data);
            received = pd.register(b.allocate(2L * data.length), LOCAL_WRITE);
            written = pd.register(b.allocate(data.length), LOCAL_WRITE, REMOTE_WRITE);
            if (datagrams) {
                sender.bringUp();
                receiver.bringUp();
            } else {
                QueuePair.connect(
                        sender, receiver, QpAttributes.none().pathMtu(UC_MTU).sendPsn(0xff_fff0));
            }
            Consumer<ReceiveRequest> post = srq == null ? receiver::post : srq::post;
            IntStream.range(0, 2 * MESSAGES)
                    .forEach(i -> post.accept(ReceiveRequest.into(received.sge((long) i * SLOT, SLOT))
                            .id(i)));
        }

        int packets(int message) {
            return datagrams ? 1 : Math.max(1, (lengths[message] + UC_MTU - 1) / UC_MTU);
        }

        /** Sends them all, checks what arrives, and returns its numbers. */
        List<Integer> run() {
            AddressHandle peer = datagrams
                    ? sender.pd().createAh(receiver.pd().context().port().address())
                    : null;
            for (int i = 0; i < MESSAGES; i++) {
                Sge payload = source.sge((long) i * SLOT, lengths[i]);
                SendRequest request = !datagrams && random.nextBoolean()
                        ? SendRequest.write(payload, written.remote((long) i * SLOT))
                        : SendRequest.send(payload);
                sender.submit((datagrams ? request.to(peer, receiver.number(), QueuePair.DEFAULT_QKEY) : request)
                        .immediate(i)
                        .id(i));
            }
            cluster.sleep(Duration.ofSeconds(1));
            assertThat(sender.sendCq().poll())
                    .allMatch(Completion::ok)
                    .map(Completion::id)
                    .isEqualTo(LongStream.range(0, MESSAGES).boxed().toList());
            List<Completion> arrivals = receiver.receiveCq().poll();
            assertThat(arrivals)
                    .allMatch(Completion::ok)
                    .map(Completion::id)
                    .isEqualTo(LongStream.range(0, arrivals.size()).boxed().toList());
            return arrivals.stream().map(this::check).toList();
        }

        private int check(Completion done) {
            int message = done.immediate().orElseThrow();
            int skipped = datagrams ? QueuePair.GRH_LENGTH : 0;
            assertThat(done.byteLength()).isEqualTo(skipped + lengths[message]);
            byte[] payload = done.opcode() == Completion.Opcode.RECV
                    ? received.buffer().read(done.id() * SLOT + skipped, lengths[message])
                    : written.buffer().read((long) message * SLOT, lengths[message]);
            assertThat(payload).isEqualTo(Arrays.copyOfRange(data, message * SLOT, message * SLOT + lengths[message]));
            return message;
        }
    }
}
