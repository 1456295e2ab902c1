package io.verbsim.testkit.capture;

import static io.verbsim.sdk.CaptureOptions.defaults;
import static io.verbsim.testkit.Peer.SOON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.verbsim.sdk.AddressVector;
import io.verbsim.sdk.Capture;
import io.verbsim.sdk.CaptureOptions;
import io.verbsim.sdk.CaptureSummary;
import io.verbsim.sdk.LinkLayer;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.RefusedException;
import io.verbsim.sdk.WaitTimeoutException;
import io.verbsim.testkit.Cables;
import io.verbsim.testkit.NodeSpec;
import io.verbsim.testkit.TestCluster;
import io.verbsim.testkit.capture.Pcapng.Packet;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What a capture holds and when it ends, in virtual time. */
class CaptureTest {
    private static final String FROM_A = "node-a:switch from node-a to switch";
    private static final String TO_A = "node-a:switch from switch to node-a";
    private static final String FROM_B = "node-b:switch from node-b to switch";
    private static final String TO_B = "node-b:switch from switch to node-b";
    private static final String TO_C = "node-c:switch from switch to node-c";
    private static final AddressVector NOBODY = AddressVector.ofGid("::ffff:192.0.2.1");

    private TestCluster cluster = start(LinkLayer.ETHERNET, 1);

    @TempDir
    Path directory;

    @AfterEach
    void stop() {
        cluster.close();
    }

    @Test
    void eachFrameAppearsOnceWithTheBytesAndTheNanosecondOfItsDelivery() {
        List<String> cables = Cables.record(cluster);
        Pcapng file = capture(defaults(), () -> Traffic.write(cluster, "node-a", "node-b"));

        assertThat(file.places()).containsExactly(TO_B, TO_A);
        assertThat(file.packets)
                .map(packet -> packet.timeNs() + " " + HexFormat.of().formatHex(packet.bytes()))
                .isEqualTo(cables.stream()
                        .filter(line -> line.contains(" fabric>"))
                        .map(line -> line.replaceFirst(" fabric>\\S+", ""))
                        .toList());
        assertThat(file.received).isEqualTo(2);
    }

    @Test
    void namedLinksShowAFrameOnEachOfThemAndOnNoOther() {
        Pcapng file = capture(defaults().links("switch:node-a", "node-b:switch"), () -> {
            Traffic.write(cluster, "node-a", "node-b");
            Traffic.write(cluster, "node-c", "node-c");
        });

        assertThat(file.places()).containsExactly(FROM_A, TO_B, FROM_B, TO_A);
    }

    @Test
    void namedNodesKeepWhatTheySendAndReceive() {
        Runnable traffic = () -> {
            Traffic.write(cluster, "node-a", "node-b");
            Traffic.write(cluster, "node-a", "node-c");
        };

        assertThat(capture(defaults().nodes("node-c"), traffic).places()).containsExactly(TO_C, TO_A);
        assertThat(capture(defaults().nodes("node-a", "node-b"), traffic).places())
                .containsExactly(TO_B, TO_A, TO_C, TO_A);
        assertThat(capture(defaults().nodes("node-c").links("node-a:switch"), traffic)
                        .places())
                .containsExactly(FROM_A, TO_A);
    }

    @Test
    void frameLostAtTheFarEndOfALinkAppearsOnceWithItsReason() {
        for (CaptureOptions options :
                List.of(defaults(), defaults().links("node-a:switch").count(1))) {
            Pcapng file = capture(options, () -> Traffic.datagram(cluster, "node-a", NOBODY, 2));

            assertThat(file.places()).containsExactly(FROM_A);
            assertThat(file.packets.get(0).comment()).startsWith("UNKNOWN_DESTINATION: node-a sent to MAC ");
            assertThat(file.received).isEqualTo(1);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"ETHERNET", "INFINIBAND"})
    void frameForADeadNodeIsInThatNodesCaptureAsDropped(LinkLayer linkLayer) throws IOException {
        restart(linkLayer, 1);
        AddressVector dead = cluster.open("node-b").port().address();
        cluster.kill("node-b");
        Path file = directory.resolve("dead.pcapng");
        Capture capture = cluster.client().captures().start(file, defaults().nodes("node-b"));
        Traffic.datagram(cluster, "node-a", dead, 2);

        assertThat(capture.stop()).hasToString("1 frame captured, 1 of them dropped by the fabric; 0 missed");
        assertThat(Pcapng.read(file).packets)
                .extracting(Packet::place, Packet::comment)
                .containsExactly(tuple(TO_B, "DESTINATION_DOWN: node-a sent to node-b, which is down"));
    }

    @ParameterizedTest
    @CsvSource({"ETHERNET,::ffff:239.1.2.3", "INFINIBAND,ff12:401b::1"})
    void multicastAppearsAsItLeavesItsSenderOrElseReachesANamedNode(LinkLayer linkLayer, String group) {
        restart(linkLayer, 1);
        Runnable multicast = () -> Traffic.datagram(cluster, "node-a", AddressVector.ofGid(group), QueuePair.MULTICAST);

        assertThat(capture(defaults(), multicast).places()).containsExactly(FROM_A);
        assertThat(capture(defaults().nodes("node-c"), multicast).places()).containsExactly(TO_C);
    }

    @Test
    void snapLengthCutsFramesButKeepsTheirLengths() {
        // Ethernet 14, IP 20, UDP 8, BTH 12 and ICRC 4, with RETH 16 and 8 bytes of data, or with AETH 4.
        assertThat(capture(defaults().snapLength(65), () -> Traffic.write(cluster, "node-a", "node-b")).packets)
                .extracting(packet -> packet.bytes().length, Packet::length)
                .containsExactly(tuple(65, 82), tuple(62, 62));
    }

    @Test
    void countEndsTheCaptureInTheMiddleOfABurst() {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        Capture capture = cluster.client().captures().start(out, defaults().count(100));
        Traffic.writeMebibytes(cluster.client(), 1);

        assertThat(capture.await(SOON).frames()).isEqualTo(100);
        assertThat(new Pcapng(out.toByteArray()).packets).hasSize(100);
    }

    @Test
    void durationEndsTheCaptureOnTheFabricsClock() {
        Instant start = cluster.now();
        Capture capture = discard(defaults().duration(Duration.ofSeconds(5)));

        assertThatThrownBy(() -> capture.await(Duration.ofSeconds(4))).isInstanceOf(WaitTimeoutException.class);
        Traffic.write(cluster, "node-a", "node-b");
        assertThat(capture.await(SOON).frames()).isEqualTo(2);
        assertThat(Duration.between(start, cluster.now())).isEqualTo(Duration.ofSeconds(5));
    }

    @Test
    void aSeedFixesEveryByteOfTheFile() throws IOException {
        assertThat(connectAndWrite(7)).isEqualTo(connectAndWrite(7)).isNotEqualTo(connectAndWrite(8));
    }

    /** The capture is left to the cluster to close. */
    private byte[] connectAndWrite(long seed) throws IOException {
        restart(LinkLayer.INFINIBAND, seed);
        Path file = directory.resolve("seeded.pcapng");
        cluster.client().captures().start(file);
        Traffic.writeMebibytes(cluster.client(), 1);
        cluster.close();
        assertThat(Pcapng.read(file).received).isGreaterThan(256);
        return Files.readAllBytes(file);
    }

    @Test
    void nothingIsMissedOfABurstLargerThanTheFabricsBuffer() {
        Capture capture = discard(defaults());
        Traffic.writeMebibytes(cluster.client(), 40);
        CaptureSummary summary = capture.stop();

        assertThat(summary.missed()).isZero();
        assertThat(summary.frames()).isGreaterThan(40 * 256);
    }

    @Test
    void refusalLeavesTheFileAlone() throws IOException {
        Path file = Files.writeString(directory.resolve("precious"), "untouched");
        Map.of(
                        defaults().nodes("node-z"), "there is no node or switch 'node-z'",
                        defaults().nodes("switch"), "'switch' is a switch",
                        defaults().links("node-a:node-b"), "there is no link 'node-a:node-b'",
                        defaults().links(Collections.nCopies(1025, "x").toArray(String[]::new)), "at most 1024",
                        defaults().duration(Duration.ZERO), "more than 0",
                        defaults().duration(Duration.ofDays(1).plusNanos(1)), "at most 24 hours")
                .forEach((options, why) -> assertThatThrownBy(
                                () -> cluster.client().captures().start(file, options))
                        .isInstanceOf(RefusedException.class)
                        .hasMessageContaining(why));

        assertThat(file).hasContent("untouched");
    }

    @Test
    void seventeenthCaptureIsRefusedUntilAnotherEnds() {
        assertThatThrownBy(() -> cluster.client().captures().start(directory.resolve("no/such.pcapng")))
                .isInstanceOf(UncheckedIOException.class)
                .hasMessageStartingWith("Cannot write the capture: " + directory.resolve("no/such.pcapng"));
        List<Capture> all = Stream.generate(() -> discard(defaults())).limit(16).toList();

        assertThatThrownBy(() -> discard(defaults()))
                .isInstanceOfSatisfying(
                        RefusedException.class,
                        refused -> assertThat(refused.code()).isEqualTo("TOO_MANY_CAPTURES"));
        all.get(0).close();
        Capture last = discard(defaults());
        Traffic.write(cluster, "node-a", "node-b");
        assertThat(List.of(all.get(0), all.get(1), last))
                .map(capture -> capture.stop().frames())
                .containsExactly(0L, 2L, 2L);
    }

    @Test
    void failedWriteIsThrownByTheCloseOnce() {
        OutputStream small = new OutputStream() {
            private int room = 100;

            @Override
            public void write(int value) throws IOException {
                if (--room < 0) {
                    throw new IOException("No space left on device");
                }
            }
        };
        Capture capture = cluster.client().captures().start(small, defaults());
        Traffic.write(cluster, "node-a", "node-b");

        assertThatThrownBy(capture::close).hasMessage("Cannot write the capture: No space left on device.");
        capture.close();
    }

    private Capture discard(CaptureOptions options) {
        return cluster.client().captures().start(OutputStream.nullOutputStream(), options);
    }

    private Pcapng capture(CaptureOptions options, Runnable traffic) {
        return Pcapng.capture(cluster, options, traffic);
    }

    private void restart(LinkLayer linkLayer, long seed) {
        cluster.close();
        cluster = start(linkLayer, seed);
    }

    private static TestCluster start(LinkLayer linkLayer, long seed) {
        return TestCluster.builder()
                .nodes(3, NodeSpec.of("mlx4").linkLayer(linkLayer))
                .virtualTime(true)
                .seed(seed)
                .start();
    }
}
