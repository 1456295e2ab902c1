package io.verbsim.testkit.capture;

import static io.verbsim.sdk.CaptureOptions.defaults;
import static io.verbsim.testkit.Peer.SOON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.verbsim.sdk.AddressVector;
import io.verbsim.sdk.CaptureOptions;
import io.verbsim.sdk.FaultSpec;
import io.verbsim.sdk.QueuePair;
import io.verbsim.testkit.Peer;
import io.verbsim.testkit.TestCluster;
import io.verbsim.testkit.capture.Pcapng.Packet;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Captures of a fabric whose links take time, and which faults disturb. */
class ShapedCaptureTest {
    private static final String EASTWARD = "wan from west to east";
    private static final String TO_A = "a:west from west to a";
    private static final String TO_B = "b:east from east to b";

    private final TestCluster cluster =
            TestCluster.builder().virtualTime(true).seed(1).fabric("""
            version: 1
            defaults: {latency: 3us}
            switches: [west, east]
            hosts: [a, b]
            links:
              - [a, west]
              - [b, east]
              - {name: wan, between: [west, east], latency: 2ms}
            """).start();

    @AfterEach
    void stop() {
        cluster.close();
    }

    @Test
    void frameThatCrossesThreeLinksAppearsOnceOrAtTheTimeOfEachNamedCrossing() {
        List<Packet> hops = capture(defaults().links("a:west", "wan", "b:east"), this::write).packets;

        assertThat(hops)
                .map(packet -> packet.timeNs() - hops.get(0).timeNs())
                .hasSize(6)
                .startsWith(0L, 3_000L, 2_003_000L);
        assertThat(capture(defaults(), this::write).places()).containsExactly(TO_B, TO_A);
    }

    @Test
    void frameDroppedOnTheWayAppearsThereWithItsFaultAndThenItsRetry() {
        cluster.client()
                .faults()
                .add(FaultSpec.drop().name("glitch").link("wan").nth(1));
        Pcapng file = capture(defaults().nodes("b"), this::write);

        assertThat(file.places()).containsExactly(EASTWARD, TO_B, TO_A);
        assertThat(file.packets.get(0).comment()).startsWith("FAULT_DROP: ").contains("glitch");
        assertThat(file.packets.subList(1, 3)).map(Packet::comment).containsOnly("");
    }

    @Test
    void receiverIsShownTheDamagedBytesAndTheSendersLinkTheSoundOnes() {
        cluster.client().faults().add(FaultSpec.corrupt().link("wan").nth(1));
        List<Packet> packets = capture(defaults().links("a:west", "b:east"), this::write).packets;

        assertThat(packets.get(1).place()).isEqualTo(TO_B);
        assertThat(packets.get(1).bytes())
                .hasSameSizeAs(packets.get(0).bytes())
                .isNotEqualTo(packets.get(0).bytes());
    }

    @Test
    void frameForADeadNodeAppearsOnce() {
        AddressVector dead = cluster.open("b").port().address();
        cluster.kill("b");

        assertThat(capture(defaults(), () -> Traffic.datagram(cluster, "a", dead, 2)).packets)
                .extracting(Packet::place, Packet::comment)
                .containsExactly(tuple(TO_B, "DESTINATION_DOWN: a sent to b, which is down"));
    }

    @Test
    void frameUnderWhichANamedLinkIsCutAppearsAgainAsLost() {
        Peer to = Peer.of(cluster.open("b"), QueuePair.Type.UC);
        Peer from = Peer.of(cluster.open("a"), QueuePair.Type.UC).connect(to);
        Pcapng file = capture(defaults().links("wan"), () -> {
            from.qp().post(from.writeTo(to));
            cluster.sleep(Duration.ofMillis(1));
            cluster.client().faults().add(FaultSpec.linkDown().link("wan"));
            cluster.sleep(SOON);
        });

        assertThat(file.packets)
                .extracting(Packet::place, Packet::comment)
                .containsExactly(
                        tuple(EASTWARD, ""),
                        tuple(EASTWARD, "LINK_DOWN: link wan went down while the frame was on it"));
    }

    private void write() {
        Traffic.write(cluster, "a", "b");
    }

    private Pcapng capture(CaptureOptions options, Runnable traffic) {
        return Pcapng.capture(cluster, options, traffic);
    }
}
