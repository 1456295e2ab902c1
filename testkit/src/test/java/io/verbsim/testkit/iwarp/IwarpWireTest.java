package io.verbsim.testkit.iwarp;

import static io.verbsim.testkit.iwarp.Stream.SIZE;
import static io.verbsim.testkit.iwarp.Stream.SOON;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.verbsim.runtime.link.Tap;
import io.verbsim.sdk.ConnectionOptions;
import io.verbsim.sdk.RemoteAddress;
import io.verbsim.sdk.SendRequest;
import io.verbsim.testkit.TestCluster;
import io.verbsim.testkit.capture.Tshark;
import io.verbsim.testkit.iwarp.Stream.End;
import io.verbsim.testkit.pairs.Weather;
import io.verbsim.wire.iwarp.TcpFrame;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Whole connections, from the SYN to the last ACK, on cables that misbehave or are watched. */
class IwarpWireTest {
    private static final int SLOT = SIZE / 8;

    static LongStream seeds() {
        return LongStream.rangeClosed(1, Integer.getInteger("verbsim.seeds", 12));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void everyByteArrivesOnceAndInOrderThroughLossDamageRepeatsAndDelays(long seed) {
        assertThat(inWeather(seed).faults).isGreaterThan(20);
    }

    @Test
    void aSeedFixesEveryFrameAndItsTime() {
        assertThat(inWeather(1).history.hash())
                .isEqualTo(inWeather(1).history.hash())
                .isNotEqualTo(inWeather(2).history.hash());
    }

    @Test
    void fpdusNeedNotBeAlignedWithSegments() {
        RandomGenerator random = new SplittableRandom(1);
        Tap splitter = crossing -> {
            TcpFrame whole = new TcpFrame();
            whole.parse(Unpooled.wrappedBuffer(crossing.frame()), 0, crossing.frame().length);
            if (whole.payloadLength() < 2) {
                crossing.pass();
                return;
            }
            int cut = random.nextInt(
                    1, random.nextBoolean() ? whole.payloadLength() : Math.min(4, whole.payloadLength()));
            crossing.deliver(part(whole, 0, cut), 0);
            crossing.deliver(part(whole, cut, whole.payloadLength() - cut), 0);
        };
        try (Stream stream = new Stream(Stream.start(true, 1), ConnectionOptions.defaults(), unused -> splitter)) {
            exchange(stream, 1);
        }
    }

    @Test
    @Tag("slow")
    void wiresharkDecodesEveryMessageWithGoodChecksums(@TempDir Path directory) throws Exception {
        Path capture = directory.resolve("iwarp.pcapng");
        TestCluster cluster = Stream.start(true, 1);
        cluster.client().captures().start(capture);
        int fpdus;
        try (Stream stream =
                new Stream(cluster, ConnectionOptions.defaults().privateData(new byte[] {1, 2, 3}), tap -> tap)) {
            sendEveryKindOfMessage(stream);
            fpdus = stream.wire.segments.size();
        }
        String decoded = Tshark.details(capture);

        assertThat(decoded.lines().filter(line -> line.contains("(Good CRC32)")))
                .hasSize(fpdus);
        assertThat(decoded)
                .doesNotContain("Malformed", "Bad CRC32", "incorrect", "Retransmission", "Expert Info (Error")
                .contains("Request frame header", "Reply frame header", "Invalid STag", "R bit: Set");
        for (int opcode = 0; opcode < 8; opcode++) {
            assertThat(decoded).containsPattern("OpCode: .* \\(0x" + opcode + "\\)");
        }
    }

    private static void sendEveryKindOfMessage(Stream stream) {
        End a = stream.a;
        End b = stream.b;
        a.fill(1);
        for (int kind = 0; kind < 4; kind++) {
            b.receive(0, SLOT);
            SendRequest send = SendRequest.send(a.memory().sge(0, 1 + kind * 3001));
            send = kind < 2 ? send : send.solicited();
            a.succeed(
                    kind % 2 == 0
                            ? send
                            : send.invalidate(b.pd().allocFastRegion(1).key()));
            b.success();
        }
        a.succeed(SendRequest.write(a.memory().sge(0, 10_001), b.memory().remote(0)));
        a.succeed(SendRequest.read(a.memory().sge(0, 10_002), b.memory().remote(0)));
        a.qp().post(SendRequest.read(a.memory().sge(0, 8), new RemoteAddress(0, 0xabcd5a)));
        stream.active.awaitDisconnected(SOON);
        stream.passive.awaitDisconnected(SOON);
    }

    private static Weather inWeather(long seed) {
        Weather weather = new Weather(seed, 25, 10, 25, 25);
        try (Stream stream = new Stream(Stream.start(true, seed), ConnectionOptions.defaults(), unused -> weather)) {
            exchange(stream, seed);
        }
        return weather;
    }

    /** Each end in turn writes, reads that back, and sends what it read. Then the connection is closed. */
    private static void exchange(Stream stream, long seed) {
        RandomGenerator random = new SplittableRandom(seed);
        for (int round = 0; round < 20; round++) {
            End from = round % 2 == 0 ? stream.b : stream.a;
            End to = round % 2 == 0 ? stream.a : stream.b;
            int length = random.nextInt(1, SLOT);
            byte[] data = Arrays.copyOf(from.fill(random.nextLong()), length);
            to.receive(SLOT, SLOT);
            from.qp()
                    .post(
                            SendRequest.write(
                                            from.memory().sge(0, length),
                                            to.memory().remote(0))
                                    .unsignaled(),
                            SendRequest.read(
                                            from.memory().sge(SLOT, length),
                                            to.memory().remote(0))
                                    .id(1),
                            SendRequest.send(from.memory().sge(SLOT, length))
                                    .fenced()
                                    .id(2));
            assertThat(List.of(from.success().id(), from.success().id())).containsExactly(1L, 2L);
            assertThat(to.success().byteLength()).isEqualTo(length);
            assertThat(to.memory().buffer().read(SLOT, length)).isEqualTo(data);
        }
        stream.passive.disconnect();
        assertThat(stream.active.events().await(SOON).status()).isZero();
        assertThat(stream.passive.events().await(SOON).status()).isZero();
    }

    private static byte[] part(TcpFrame whole, int offset, int length) {
        byte[] bytes = ByteBufUtil.getBytes(whole.buffer(), 0, whole.payloadOffset() + length);
        whole.buffer().getBytes(whole.payloadOffset() + offset, bytes, whole.payloadOffset(), length);
        TcpFrame part = new TcpFrame();
        part.parse(Unpooled.wrappedBuffer(bytes), 0, bytes.length);
        part.ip().totalLength(bytes.length - part.ip().offset());
        part.tcp().sequence(whole.tcp().sequence() + offset);
        part.seal();
        return bytes;
    }
}
