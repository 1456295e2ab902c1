package io.verbsim.agent.transport.iwarp.tcp;

import static io.verbsim.agent.transport.iwarp.tcp.TwoHosts.LOST;
import static io.verbsim.agent.transport.iwarp.tcp.TwoHosts.ON_TIME;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import io.verbsim.agent.transport.iwarp.tcp.TwoHosts.End;
import io.verbsim.wire.iwarp.Tcp;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class TcpTest {
    private static final Duration MOMENT = Duration.ofNanos(100_000);
    private static final Duration MINUTE = Duration.ofMinutes(1);

    private TwoHosts hosts = new TwoHosts(new SplittableRandom(1), 0);
    private End client;
    private End server;

    static LongStream seeds() {
        return LongStream.range(0, 40);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void streamsArriveWholeAndAlignedThroughLossDuplicationReorderingAndCorruption(long seed) {
        RandomGenerator random = new SplittableRandom(seed);
        // Every other run starts just short of where sequence numbers wrap, or change sign.
        hosts = new TwoHosts(
                seed % 2 == 0 ? random : startingAt(seed % 4 == 1 ? -9_000 : Integer.MAX_VALUE - 9_000), 0);
        double rate = 0.01 + 0.02 * (seed % 7);
        hosts.fate = (from, frame) -> {
            if (random.nextDouble() < rate) {
                int at = frame.ip().offset() + random.nextInt(frame.ip().totalLength());
                frame.buffer().setByte(at, frame.buffer().getByte(at) ^ 1 << random.nextInt(8));
            }
            return random.doubles(random.nextDouble() < rate ? 2 : 1)
                    .filter(draw -> draw >= rate)
                    .mapToLong(draw -> draw < 2 * rate ? random.nextLong(3_000_000) : 0)
                    .toArray();
        };
        client = hosts.connect(TwoHosts.PORT);
        List<byte[]> out = messages(random, 600);
        List<byte[]> back = messages(random, 400);
        client.send(out);
        client.finish();
        while (hosts.b.accepted.isEmpty()) {
            hosts.clock.runNext(Long.MAX_VALUE);
        }
        server = hosts.b.accepted.get(0);
        server.send(back);
        server.finish();
        hosts.pass(MINUTE);

        assertReceived(server, out);
        assertReceived(client, back);
        assertThat(client.events).containsExactly("connected", "peer closed", "closed");
        assertThat(server.events).containsExactly("connected", "peer closed", "closed");
        assertThat(hosts.a.retransmissions()).isPositive();
        assertThat(hosts.clock.idle()).isTrue();
    }

    @Test
    void aCleanLinkNeedsNoRetransmissionAndLeavesNoTimer() {
        connect();
        List<byte[]> out = messages(new SplittableRandom(2), 2000);
        client.send(out);
        hosts.pass(MINUTE);
        assertReceived(server, out);
        assertThat(hosts.a.retransmissions()).isZero();
        assertThat(hosts.clock.idle()).isTrue();
    }

    @Test
    void thePeersSmallerSegmentSizeAndUnscaledWindowAreRespected() {
        hosts.fate = (from, frame) -> {
            if (frame.tcp().has(Tcp.SYN)) {
                frame.tcp().synOptions(1460, Tcp.NO_OPTION);
                frame.seal();
            }
            return ON_TIME;
        };
        connect();
        assertThat(client.connection.maxSegmentSize()).isEqualTo(1460);
        assertThat(segmentsSentUnanswered(1460)).isEqualTo(65535 / 1460);
    }

    @ParameterizedTest
    @CsvSource({"10, 256", "4160, 252"})
    void noMoreThanAMebibyteOr256SegmentsAreInFlight(int length, int expected) {
        connect();
        client.send(List.of(new byte[1]));
        hosts.pass(MOMENT);
        assertThat(segmentsSentUnanswered(length)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({"20, 5", "3, 1", "2, 0"})
    void oneLossIsRepairedByDuplicateAcksWithOneSegment(int count, int lost) {
        connect();
        int[] seen = {0};
        hosts.fate = (from, frame) -> from == hosts.a && seen[0]++ == lost ? LOST : ON_TIME;
        List<byte[]> out = messages(new SplittableRandom(3), count);
        client.send(out);
        hosts.pass(MOMENT);
        assertReceived(server, out);
        assertThat(hosts.a.retransmissions()).isEqualTo(1);
    }

    @Test
    void aSilentPeerIsTriedAtDoublingIntervalsFromTheFloorAndGivenUpAfterTenSeconds() {
        hosts = new TwoHosts(new SplittableRandom(1), Duration.ofMillis(200).toNanos());
        connect();
        List<Long> triesMs = new ArrayList<>();
        hosts.fate = (from, frame) -> {
            triesMs.add(hosts.clock.nowNs() / 1_000_000);
            return LOST;
        };
        client.send(List.of(new byte[8]));
        hosts.pass(MINUTE);
        assertThat(triesMs).startsWith(0L, 200L, 600L, 1400L, 2400L, 3400L).endsWith(10_400L);
        assertThat(client.events).containsExactly("connected", "TCP_TIMEOUT");
    }

    @Test
    void theTimeoutLearnsALongRoundTrip() {
        hosts.fate = (from, frame) -> new long[] {Duration.ofMillis(40).toNanos()};
        client = hosts.connect(TwoHosts.PORT);
        long learning = 0;
        for (int round = 0; round < 20; round++) {
            learning = round == 3 ? hosts.a.retransmissions() : learning;
            client.send(List.of(new byte[8]));
            hosts.pass(Duration.ofSeconds(1));
        }
        assertThat(hosts.b.accepted.get(0).receivedLengths).hasSize(20);
        assertThat(hosts.a.retransmissions()).isEqualTo(learning);
    }

    @Test
    void aWatchedPeerIsKeptWhileItAnswersProbesAndGivenUpOnceItStops() {
        connect();
        client.connection.watch(true);
        hosts.pass(MINUTE);
        assertThat(client.events).containsExactly("connected");
        hosts.fate = (from, frame) -> LOST;
        hosts.pass(Duration.ofSeconds(11));
        assertThat(client.events).containsExactly("connected", "TCP_TIMEOUT");
    }

    @Test
    void aPortThatNobodyListensOnRefuses() {
        client = hosts.connect(TwoHosts.PORT + 1);
        hosts.pass(MOMENT);
        assertThat(client.events).containsExactly("CONNECTION_REFUSED");
        assertThat(hosts.b.incidents).containsExactly("NO_CONNECTION");
    }

    @Test
    void aLostResetIsRepeatedWhenThePeerNextSends() {
        connect();
        hosts.fate = (from, frame) -> LOST;
        client.connection.abort();
        hosts.fate = (from, frame) -> ON_TIME;
        server.send(List.of(new byte[8]));
        hosts.pass(MOMENT);
        assertThat(server.events).containsExactly("connected", "CONNECTION_RESET");
        assertThat(client.events).containsExactly("connected");
    }

    @Test
    void aResetOutsideTheWindowIsIgnored() {
        connect();
        hosts.fate = (from, frame) -> {
            frame.tcp().sequence(frame.tcp().sequence() - 1);
            frame.seal();
            return ON_TIME;
        };
        client.connection.abort();
        hosts.pass(MOMENT);
        assertThat(server.events).containsExactly("connected");
    }

    @Test
    void losingTheLastAckStillClosesBothEndsCleanly() {
        connect();
        client.finish();
        hosts.pass(MOMENT);
        hosts.fate = (from, frame) -> frame.tcp().flags() == Tcp.ACK ? LOST : ON_TIME;
        server.finish();
        hosts.pass(MINUTE);
        assertThat(client.events).endsWith("closed");
        assertThat(server.events).endsWith("closed");
    }

    private void connect() {
        client = hosts.connect(TwoHosts.PORT);
        hosts.pass(MOMENT);
        server = hosts.b.accepted.get(0);
    }

    private int segmentsSentUnanswered(int length) {
        int[] sent = {0};
        hosts.fate = (from, frame) -> {
            sent[0]++;
            return LOST;
        };
        client.send(Collections.nCopies(1000, new byte[length]));
        hosts.pass(MOMENT);
        return sent[0];
    }

    private static void assertReceived(End end, List<byte[]> messages) {
        assertThat(end.receivedLengths)
                .isEqualTo(messages.stream().map(message -> message.length).toList());
        assertThat(end.received).isEqualTo(Unpooled.wrappedBuffer(messages.toArray(byte[][]::new)));
    }

    private static List<byte[]> messages(RandomGenerator random, int count) {
        List<byte[]> messages = new ArrayList<>();
        for (int index = 0; index < count; index++) {
            messages.add(new byte[1 + random.nextInt(TcpStack.MSS)]);
            random.nextBytes(messages.get(index));
        }
        return messages;
    }

    private static RandomGenerator startingAt(int sequence) {
        return () -> (long) sequence << Integer.SIZE;
    }
}
