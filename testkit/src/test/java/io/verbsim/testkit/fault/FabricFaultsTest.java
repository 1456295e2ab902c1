package io.verbsim.testkit.fault;

import static io.verbsim.testkit.fault.RefusalsTest.assertRefused;
import static io.verbsim.testkit.fault.SelectorsTest.COUNT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbsim.fabric.fault.FaultCalls;
import io.verbsim.fabric.topology.BadFileException;
import io.verbsim.sdk.AsyncEvent;
import io.verbsim.sdk.Fault;
import io.verbsim.sdk.FaultSpec;
import io.verbsim.sdk.Inbox;
import io.verbsim.sdk.Node;
import io.verbsim.sdk.PortInfo;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QueuePair;
import io.verbsim.testkit.Peer;
import io.verbsim.testkit.TestCluster;
import io.verbsim.testkit.internal.LocalCluster;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Faults in a fabric of several hops, and in its file. */
final class FabricFaultsTest {
    /** node-a is on leaf-1 and node-b on leaf-2. */
    private static final String FABRIC = """
            version: 1
            defaults: {rate: 10Gbps, latency: 1us}
            leaf_spine: {spines: 2, leaves: 2, hosts_per_leaf: 1}
            """;

    private static TestCluster.Builder fabric(String more) {
        return TestCluster.builder().fabric(FABRIC + more).seed(1);
    }

    @Test
    void frameIsJudgedOnceOnItsFourHops() {
        try (Datagrams net = new Datagrams(fabric(""))) {
            List<Fault> always = Stream.of(
                            COUNT,
                            COUNT.node("node-b"),
                            COUNT.node("leaf-1").to("node-b"),
                            COUNT.from("leaf-1"),
                            COUNT.from("node-a").to("leaf-2"))
                    .map(net.faults::add)
                    .toList();
            List<Fault> eitherSpine = Stream.of(
                            COUNT.node("spine-1"), COUNT.from("leaf-1").to("spine-2"))
                    .map(net.faults::add)
                    .toList();

            assertThat(net.exchange("node-a", "node-b", 5)).hasSize(5);

            assertThat(always)
                    .allSatisfy(fault -> assertThat(fault.status().matches()).isEqualTo(5));
            assertThat(eitherSpine).map(fault -> fault.status().matches()).containsExactlyInAnyOrder(0L, 5L);
            assertThat(net.under(FaultSpec.duplicate(), 1)).containsExactly(1, 1);
            assertThat(net.under(FaultSpec.reorder(), 2)).containsExactly(2, 1);
            assertRefused(
                    () -> net.faults.add(COUNT.from("spine-1").to("spine-2")), "FAULT_CANNOT_MATCH", "no link carries");
        }
    }

    @Test
    void trafficGoesRoundADeadSwitchUntilNoneIsLeft() {
        try (Datagrams net = new Datagrams(fabric(""))) {
            assertThat(net.under(FaultSpec.linkDown().node("spine-1"), 1)).containsExactly(1);
            Fault second = net.faults.add(FaultSpec.linkDown().node("spine-2").name("second"));
            assertThat(net.exchange("node-a", "node-b", 1)).containsExactly(1);

            assertThat(net.under(FaultSpec.linkDown().link("leaf-2:spine-1"), 2))
                    .isEmpty();

            assertThat(second.hits()).isEqualTo(2);
            assertThat(net.cluster.client().incidents())
                    .anyMatch(incident -> incident.sentence().contains("fault 'second'"));
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void cutLinkRaisesPortEventsOnItsNodeAndAShortCutIsRiddenOut(boolean virtualTime) {
        try (Pair pair = new Pair(fabric("").virtualTime(virtualTime).start())) {
            QueuePair.connect(pair.a.qp(), pair.b.qp(), QpAttributes.none().timeout(virtualTime ? 14 : 16));
            Inbox<AsyncEvent> events = pair.b.context().asyncEvents();

            try (Fault cut = pair.faults.add(FaultSpec.linkDown().node("leaf-2"))) {
                assertThat(events.await(Peer.SOON).type()).isEqualTo(AsyncEvent.Type.PORT_ERR);
                pair.a.qp().post(pair.read());
                cut.awaitHits(1, Peer.SOON);
            }

            assertThat(events.await(Peer.SOON).type()).isEqualTo(AsyncEvent.Type.PORT_ACTIVE);
            assertThat(pair.a.cq().await(Peer.SOON).ok()).isTrue();
            assertThat(pair.a.context().asyncEvents().poll()).isEmpty();
        }
    }

    @Test
    void fileFaultsAreInForceFromTheStartAndCanBeRemoved() {
        try (Datagrams net = new Datagrams(fabric("""
                faults:
                  - {action: DROP, to: node-b, opcode: send, every: 2}
                  - name: slow
                    action: delay
                    link: node-a:leaf-1
                    opcode: [ack, NAK]
                    psn: 0x10
                    delay: 1.5 ms
                    jitter: 5us
                    probability: 0.25
                    seed: -3
                  - {name: unplugged, action: link-down, node: node-a}
                """))) {
            assertThat(net.cluster.client().nodes())
                    .extracting(Node::state)
                    .containsExactly(PortInfo.State.DOWN, PortInfo.State.ACTIVE);
            assertThat(net.faults.status("slow").description())
                    .isEqualTo("link node-a:leaf-1, opcode ack NAK, psn 16, probability 0.25, seed -3, delay 1.5 ms,"
                            + " jitter 5 us");

            net.faults.remove("unplugged");
            net.cluster.sleep(Duration.ofMillis(1));

            assertThat(net.exchange("node-a", "node-b", 4)).containsExactly(1, 3);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            action: explode                       | 6 | action must be one of drop, delay,
            node: node-a                          | 6 | a fault needs one of the actions
            action: drop; evry: 2                 | 7 | unknown key 'evry'
            action: drop; every: two              | 7 | every must be a whole number
            action: drop; every: -1               | 7 | every must be 1 or more, not -1
            action: drop; psn: -1                 | 7 | psn must be
            action: drop; probability: 1%         | 7 | probability must be a number
            action: drop; link: node-a:node-b     | 7 | there is no link 'node-a:node-b'
            action: drop; link: ''                | 7 | link must be
            action: drop; opcode: []              | 7 | opcode is an empty list
            action: drop; name: first             | 7 | a fault is already named first
            action: drop; delay: 1ms              | 7 | a drop fault takes no 'delay'
            action: delay; delay: 5               | 7 | the time '5' has no unit
            action: drop; node: node-a; qp: 72    | 8 | select only those with 'to' node-a
            action: partition; side: [node-a, x]  | 7 | there is no node or switch 'x'
            """)
    void badEntryGetsItsLineAndCause(String keys, int line, String cause) {
        String faults = "faults:\n- {name: first, action: hold}\n- " + keys.replace("; ", "\n  ");

        assertThatThrownBy(() -> FaultCalls.check(LocalCluster.reader().parse("f.yaml", FABRIC + faults)))
                .isInstanceOf(BadFileException.class)
                .hasMessageStartingWith("f.yaml, line " + line + ": ")
                .hasMessageContaining(cause);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void clusterDoesNotStartWithABadEntry(boolean virtualTime) {
        assertThatThrownBy(() -> fabric("faults: [{action: drop, from: x}]")
                        .virtualTime(virtualTime)
                        .start())
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("line 4: there is no node or switch 'x'");
    }
}
