package io.verbsim.testkit.fault;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.sdk.Fault;
import io.verbsim.sdk.FaultSpec;
import io.verbsim.sdk.Incident;
import io.verbsim.sdk.LinkLayer;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.PortInfo;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.SendRequest;
import io.verbsim.testkit.NodeSpec;
import io.verbsim.testkit.Peer;
import io.verbsim.testkit.TestCluster;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

final class ActionsTest {
    private final Datagrams net = new Datagrams();

    @AfterEach
    void stop() {
        net.close();
    }

    @Test
    void triggersPickTheirMatches() {
        FaultSpec drop = FaultSpec.drop();
        assertThat(net.under(drop, 6)).isEmpty();
        assertThat(net.under(drop.nth(2), 6)).containsExactly(1, 3, 4, 5, 6);
        assertThat(net.under(drop.nth(2).times(3), 6)).containsExactly(1, 5, 6);
        assertThat(net.under(drop.every(2), 6)).containsExactly(1, 3, 5);
        assertThat(net.under(drop.every(2).times(2), 6)).containsExactly(1, 3, 5, 6);
        assertThat(net.under(drop.times(4), 6)).containsExactly(5, 6);
        assertThat(net.exchange("node-a", "node-b", 2)).containsExactly(1, 2);
    }

    @Test
    void probabilityHoldsForTheWholeWayAndItsSeedRepeatsIt() {
        FaultSpec listed;
        List<Integer> first;
        try (Fault fault = net.faults.add(FaultSpec.drop().probability(0.5))) {
            first = net.exchange("node-a", "node-b", 400);
            listed = fault.status().spec();
            assertThat(fault.status().matches()).isEqualTo(400);
            assertThat(fault.hits()).isEqualTo(400 - first.size());
        }
        // Four standard deviations. A coin tossed on both links would let 100 by.
        assertThat(first).hasSizeBetween(160, 240);
        assertThat(net.under(listed, 400)).isEqualTo(first);
        assertThat(net.under(listed.seed(7), 400)).isNotEqualTo(first);
    }

    @Test
    void duplicateArrivesTwice() {
        assertThat(net.under(FaultSpec.duplicate().nth(2), 3)).containsExactly(1, 2, 2, 3);
    }

    @Test
    void reorderedFrameIsOvertakenOrElseGoesOnInTime() {
        assertThat(net.under(FaultSpec.reorder(), 5)).containsExactly(2, 1, 4, 3, 5);
        assertThat(net.under(FaultSpec.reorder().nth(2).distance(3), 6)).containsExactly(1, 3, 4, 5, 2, 6);
        assertThat(latencies(FaultSpec.reorder().waitFor(Duration.ofMillis(3)), 1))
                .containsExactly(Duration.ofMillis(3));
    }

    @Test
    void delayIsAddedOnceAndKeepsTheOrder() {
        FaultSpec delay = FaultSpec.delay(Duration.ofMillis(5));
        assertThat(latencies(delay, 1)).containsExactly(Duration.ofMillis(5));
        assertThat(net.under(delay, 4)).containsExactly(1, 2, 3, 4);
    }

    @Test
    void jitterSpreadsDelaysOverItsWholeRange() {
        List<Duration> latencies =
                latencies(FaultSpec.delay(Duration.ofMillis(50)).jitter(Duration.ofMillis(20)), 200);

        assertThat(latencies).hasSize(200);
        assertThat(Collections.min(latencies)).isBetween(Duration.ofMillis(30), Duration.ofMillis(33));
        assertThat(Collections.max(latencies)).isBetween(Duration.ofMillis(67), Duration.ofMillis(71));
    }

    @ParameterizedTest
    @EnumSource(names = {"ETHERNET", "INFINIBAND"})
    void corruptedFrameFailsItsReceiversChecksum(LinkLayer layer) {
        try (Datagrams two =
                new Datagrams(TestCluster.builder().nodes(2, NodeSpec.of("mlx4").linkLayer(layer)))) {
            assertThat(two.under(FaultSpec.corrupt().every(2), 4)).containsExactly(1, 3);
            assertThat(two.cluster.client().incidents("node-b", 0).incidents())
                    .hasSize(2)
                    .allMatch(incident -> incident.sentence().endsWith("CRC is wrong"));
        }
    }

    @Test
    void holdReleasesOldestFirstAndGoesOnHolding() {
        try (Fault hold = net.faults.add(FaultSpec.hold())) {
            assertThat(net.exchange("node-a", "node-b", 5)).isEmpty();
            assertThat(hold.release(2)).isEqualTo(2);
            assertThat(net.numbers("node-b")).containsExactly(1, 2);
            assertThat(hold.status().held()).isEqualTo(3);
            assertThat(hold.discard()).isEqualTo(3);
            assertThat(net.exchange("node-a", "node-b", 1)).isEmpty();
            assertThat(hold.release()).isOne();
            assertThat(net.numbers("node-b")).containsExactly(1);
            assertThat(hold.hits()).isEqualTo(6);
        }
    }

    @Test
    void removalSendsOnWhatAFaultKeeps() {
        Duration hour = Duration.ofHours(1);
        for (FaultSpec keeps : List.of(
                FaultSpec.hold(), FaultSpec.delay(hour), FaultSpec.reorder().waitFor(hour))) {
            assertThat(net.under(keeps, 1)).isEmpty();
            assertThat(net.numbers("node-b")).containsExactly(1);
        }
    }

    @Test
    void frameThatOneFaultLetsGoMeetsThoseAddedLater() {
        Fault earlier = net.faults.add(FaultSpec.drop().nth(1));
        net.faults.add(FaultSpec.delay(Duration.ofMillis(1)));
        net.faults.add(FaultSpec.duplicate());
        net.faults.add(FaultSpec.drop().nth(1));

        assertThat(net.exchange("node-a", "node-b", 3)).containsExactly(2, 3, 3);
        assertThat(earlier.status().matches()).isEqualTo(3);
    }

    @Test
    void framesBeyondWhatFaultsMayKeepAreDroppedAndTheRoomComesBack() {
        Peer sender = Peer.of(net.cluster.open("node-a"), QueuePair.Type.UC);
        Peer receiver = Peer.of(net.cluster.open("node-b"), QueuePair.Type.UC).connect(sender);
        MemoryRegion source = sender.pd().register(sender.context().allocate(33 << 20));
        Fault hold = net.faults.add(FaultSpec.hold());

        sender.run(SendRequest.write(source.sge(), receiver.memory().remote(0)));
        hold.awaitHits((33 << 20) / 4096, Peer.SOON);

        assertThat(hold.discard() * 4096).isBetween(28 << 20, 32 << 20);
        assertThat(net.cluster.client().incidents()).extracting(Incident::code).contains("FAULT_OVERFLOW");
        assertThat(net.exchange("node-a", "node-b", 100)).isEmpty();
        assertThat(hold.status().held()).isEqualTo(100);
    }

    @Test
    void partitionCutsBothWaysBetweenItsSidesOnly() {
        try (Fault split = net.faults.add(FaultSpec.partition("node-a", "node-b"))) {
            assertThat(reachablePairs()).containsExactly("ab", "ba", "cd", "dc");
            assertThat(split.hits()).isEqualTo(8);
            assertThat(net.cluster.client().nodes()).allMatch(node -> node.state() == PortInfo.State.ACTIVE);
        }
        net.faults.add(FaultSpec.partition("node-a").otherSide("node-b", "node-c"));
        assertThat(reachablePairs()).containsExactly("ad", "bc", "bd", "cb", "cd", "da", "db", "dc");
    }

    @Test
    void linkStaysDownUntilAllItsFaultsHaveEnded() {
        Fault byLink = net.faults.add(FaultSpec.linkDown().link("switch:node-b"));
        Fault byNode = net.faults.add(FaultSpec.linkDown().node("node-b"));

        assertThat(net.exchange("node-a", "node-b", 2)).isEmpty();
        byLink.close();
        assertThat(net.exchange("node-a", "node-b", 1)).isEmpty();
        assertThat(net.exchange("node-a", "node-c", 1)).containsExactly(1);
        byNode.close();

        assertThat(net.exchange("node-a", "node-b", 1)).containsExactly(1);
        assertThat(List.of(byLink.hits(), byNode.hits())).containsExactly(2L, 3L);
    }

    private List<String> reachablePairs() {
        List<String> pairs = new ArrayList<>();
        for (String from : List.of("a", "b", "c", "d")) {
            for (String to : List.of("a", "b", "c", "d")) {
                if (!from.equals(to)
                        && !net.exchange("node-" + from, "node-" + to, 1).isEmpty()) {
                    pairs.add(from + to);
                }
            }
        }
        return pairs;
    }

    /** Beyond what a datagram takes with no fault. */
    private List<Duration> latencies(FaultSpec spec, int count) {
        net.arrivals("node-a");
        Duration usual = sinceSent(1).get(0);
        Fault fault = net.faults.add(spec);
        try (fault) {
            return sinceSent(count).stream().map(time -> time.minus(usual)).toList();
        }
    }

    private List<Duration> sinceSent(int count) {
        net.send("node-a", "node-b", count);
        Instant sent = net.end("node-a").cq().await(count, Peer.SOON).get(0).timestamp();
        return net.arrivals("node-b").stream()
                .map(done -> Duration.between(sent, done.timestamp()))
                .toList();
    }
}
