package io.verbsim.testkit.fault;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.collect.Maps;
import io.verbsim.sdk.AddressVector;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.Connection;
import io.verbsim.sdk.Fault;
import io.verbsim.sdk.FaultSpec;
import io.verbsim.sdk.LinkLayer;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.SendRequest;
import io.verbsim.testkit.NodeSpec;
import io.verbsim.testkit.TestCluster;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

final class SelectorsTest {
    /** It never fires, so it only counts. */
    static final FaultSpec COUNT = FaultSpec.drop().nth(Long.MAX_VALUE);

    @ParameterizedTest
    @EnumSource(names = {"ETHERNET", "INFINIBAND"})
    void linkNodeAndDirectionMatchEachFrameOnce(LinkLayer layer) {
        try (Datagrams net =
                new Datagrams(TestCluster.builder().nodes(3, NodeSpec.of("mlx4").linkLayer(layer)))) {
            Map<FaultSpec, Integer> expected = new LinkedHashMap<>();
            expected.put(COUNT, 1 + 2 + 4 + 8);
            expected.put(COUNT.node("switch"), 1 + 2 + 4 + 8);
            expected.put(COUNT.from("switch"), 1 + 2 + 4 + 8);
            expected.put(COUNT.node("node-a"), 1 + 2 + 4);
            expected.put(COUNT.from("node-a"), 1 + 4);
            expected.put(COUNT.to("node-c"), 4 + 8);
            expected.put(COUNT.from("node-a").to("node-c"), 4);
            expected.put(COUNT.node("node-a").to("node-c"), 4);
            expected.put(COUNT.node("node-c").from("node-b"), 8);
            expected.put(COUNT.link("node-b:switch"), 1 + 2 + 8);
            expected.put(COUNT.link("node-b:switch").from("switch"), 1);
            expected.put(COUNT.link("node-b:switch").to("switch"), 2 + 8);
            expected.put(COUNT.link("node-b:switch").to("node-a"), 2);
            expected.put(COUNT.link("node-b:switch").node("node-a"), 1 + 2);
            expected.put(COUNT.qp(net.end("node-b").qp()), 1 + 2 + 8);
            expected.put(COUNT.qp(net.end("node-b").qp()).from("node-b"), 2 + 8);
            Map<FaultSpec, Fault> faults = Maps.toMap(expected.keySet(), net.faults::add);

            net.send("node-a", "node-b", 1);
            net.send("node-b", "node-a", 2);
            net.send("node-a", "node-c", 4);
            net.send("node-b", "node-c", 8);

            assertThat(net.numbers("node-c")).hasSize(12);
            faults.forEach((spec, fault) ->
                    assertThat((int) fault.status().matches()).as("%s", spec).isEqualTo(expected.get(spec)));
        }
    }

    @Test
    void multicastIsLostOnlyForTheReceiversThatAFaultNames() {
        String group = "::ffff:239.1.2.3";
        try (Datagrams net = new Datagrams()) {
            List.of("node-b", "node-c", "node-d")
                    .forEach(node -> net.end(node).qp().attach(group));
            net.faults.add(FaultSpec.drop().to("node-b").nth(1));
            net.faults.add(FaultSpec.partition("node-c"));

            net.send("node-a", AddressVector.ofGid(group), QueuePair.MULTICAST, 2);

            assertThat(net.numbers("node-b")).containsExactly(2);
            assertThat(net.numbers("node-c")).isEmpty();
            assertThat(net.numbers("node-d")).containsExactly(1, 2);
        }
    }

    @Test
    void opcodesGoByWireNameOrFamilyInAnySpelling() {
        try (Pair pair = Pair.of("mlx4", QpAttributes.none().pathMtu(1024).rnrRetry(0), true)) {
            Map<String, Fault> faults = count(pair, """
                    RDMA_WRITE=4 write=4 rc_rdma_write_middle=2 RC_WRITE_FIRST=1 Rdma-Write-Last=1 RC_RDMA_WRITE=4 \
                    UC_RDMA_WRITE=0 RDMA_READ=1 RC_RDMA_READ_REQUEST=1 READ_RESPONSE=2 RDMA_READ_RESPONSE_FIRST=1 \
                    ACK=1 NAK=1 RNR_NAK=1 ACKNOWLEDGE=2 SEND=1 SEND_WITH_IMM=1 SEND_ONLY_WITH_IMMEDIATE=1 \
                    SEND_WITH_INV=0 ATOMIC=0 ATOMIC_FETCH_AND_ADD=0 CM=0""");

            pair.a.run(SendRequest.write(
                    pair.a.memory().sge(0, 4096), pair.b.memory().remote(0)));
            pair.a.run(SendRequest.read(
                    pair.a.memory().sge(0, 2048), pair.b.memory().remote(0)));
            pair.a.run(SendRequest.send(pair.a.memory().sge(0, 8)).immediate(1));

            assertCounts(faults);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "mlx4, CM=5 CM_REQ=1 cm_rep=1 CM_RTU=1 CM_DREQ=1 CM_DREP=1 CM_REJ=0 SEND=1 RDMA_WRITE=1 RDMA_READ=1",
        "iwarp, CM=6 SYN=2 MPA_REQUEST=1 mpa_reply=1 FIN=2 RST=0 SEND=1 RDMA_WRITE=1 TERMINATE=0 RC_SEND=0"
    })
    void connectionMessagesHaveOpcodesOfTheirOwn(String kind, String expected) {
        try (Pair pair = Pair.unconnected(kind, true)) {
            Map<String, Fault> faults = count(pair, expected);

            Connection connection = pair.connectByManager();
            pair.b.qp().post(ReceiveRequest.into(pair.b.memory().sge()));
            pair.a.run(SendRequest.send(pair.a.memory().sge(0, 8)));
            pair.a.run(pair.a.writeTo(pair.b));
            pair.a.run(pair.read());
            connection.disconnect();
            pair.cluster.sleep(Duration.ofSeconds(1));

            assertCounts(faults);
        }
    }

    @Test
    void lostHeldAndCorruptedFramesLeaveIncidentsWithTheirPsnAndPeer() {
        try (Pair pair = Pair.of("mlx4", QpAttributes.none().pathMtu(1024), true)) {
            Map<String, FaultSpec> byCode = Map.of(
                    "FAULT_DROP", FaultSpec.drop(),
                    "FAULT_HOLD", FaultSpec.hold(),
                    "FAULT_CORRUPT", FaultSpec.corrupt(),
                    "FAULT_DELAY", FaultSpec.delay(Duration.ofMillis(2)));
            new TreeMap<>(byCode).forEach((code, action) -> {
                int psn = (pair.a.qp().query().sendPsn().orElseThrow() + 2) & 0xff_ffff;
                try (Fault fault = pair.faults.add(action.name("third").psn(psn).times(1))) {
                    SendRequest write = SendRequest.write(
                            pair.a.memory().sge(0, 4096), pair.b.memory().remote(0));
                    assertThat(pair.a.run(write).ok()).isTrue();
                    assertThat(fault.hits()).isOne();
                }
                assertThat(pair.incidents(code)).singleElement().satisfies(incident -> {
                    assertThat(incident.sentence()).contains("fault 'third'", "link node-a:switch");
                    assertThat(incident.operation()).contains("RC_WRITE_MIDDLE");
                    assertThat(incident.psn()).hasValue(psn);
                    assertThat(incident.peerQpNumber()).hasValue(pair.b.qp().number());
                    assertThat(incident.peerGid()).contains("::ffff:10.0.0.2");
                });
            });
        }
    }

    @Test
    void cutLinkExhaustsTheRetriesAndNamesItsFault() {
        try (Pair pair = Pair.of("mlx4")) {
            pair.faults.add(FaultSpec.linkDown().link("node-b:switch").name("cut"));

            assertThat(pair.a.run(pair.read()).status()).isEqualTo(Completion.Status.RETRY_EXC_ERR);
            assertThat(pair.incidents("FAULT_LINK_DOWN")).hasSize(8).allSatisfy(incident -> {
                assertThat(incident.sentence()).contains("fault 'cut'", "link node-b:switch");
                assertThat(incident.peerQpNumber()).hasValue(pair.b.qp().number());
            });
        }
    }

    @Test
    void journalTakesOnlyItsShareOfAFloodOfHeldFrames() {
        try (Datagrams net = new Datagrams()) {
            net.under(FaultSpec.hold(), 500);

            assertThat(net.cluster.client().incidents()).hasSize(16);
        }
    }

    /** Takes {@code OPCODE=COUNT} with spaces between, and keeps each as the key of its fault. */
    private static Map<String, Fault> count(Pair pair, String expected) {
        return Maps.toMap(
                Splitter.on(' ').split(expected),
                entry -> pair.faults.add(COUNT.opcode(entry.substring(0, entry.indexOf('=')))));
    }

    private static void assertCounts(Map<String, Fault> faults) {
        faults.forEach((entry, fault) ->
                assertThat(entry).endsWith("=" + fault.status().matches()));
    }
}
