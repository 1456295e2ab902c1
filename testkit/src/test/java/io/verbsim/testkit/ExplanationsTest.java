package io.verbsim.testkit;

import static io.verbsim.sdk.Access.LOCAL_WRITE;
import static io.verbsim.sdk.Access.REMOTE_READ;
import static io.verbsim.sdk.Access.REMOTE_WRITE;
import static io.verbsim.testkit.Peer.SOON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.verbsim.sdk.Completion;
import io.verbsim.sdk.Counters;
import io.verbsim.sdk.Explanation;
import io.verbsim.sdk.FastMapping;
import io.verbsim.sdk.FaultSpec;
import io.verbsim.sdk.Incident;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.RemoteAddress;
import io.verbsim.sdk.SendRequest;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** One status has many causes, and each is told apart. */
class ExplanationsTest {
    private TestCluster cluster =
            TestCluster.builder().nodes(2).virtualTime(true).seed(1).start();
    private Peer a = Peer.rc(cluster.open("node-a"));
    private Peer b = Peer.rc(cluster.open("node-b"));

    @AfterEach
    void stop() {
        cluster.close();
    }

    @Test
    void retriesRunOutOnACutLink() {
        a.connect(b);
        cluster.client().faults().add(FaultSpec.linkDown().link("node-b:switch").name("cut"));
        assertRetryExceeded(List.of("LINK_DOWN", "FAULT_LINK_DOWN"), "node-b:switch", "cut");
    }

    @Test
    void retriesRunOutOnACutInTheRequestersOwnLink() {
        a.connect(b);
        cluster.client().faults().add(FaultSpec.linkDown().link("node-a:switch").name("cut"));
        assertRetryExceeded(List.of("LINK_DOWN", "FAULT_LINK_DOWN"), "node-a:switch", "cut");
    }

    @Test
    void retriesRunOutOnAPathMtuAboveALinks() {
        cluster.close();
        cluster = TestCluster.builder().virtualTime(true).fabric("""
                        version: 1
                        switches: [east, west]
                        hosts: [node-a, node-b]
                        links: [[node-a, east], [node-b, west], {name: wan, between: [east, west], mtu: 1024}]
                        """).start();
        a = Peer.rc(cluster.open("node-a"));
        b = Peer.rc(cluster.open("node-b"));
        a.connect(b);
        assertRetryExceeded(List.of("MTU_EXCEEDED"), "wan", "4096", "1024");
    }

    static Stream<Arguments> faultsThatExhaustRetries() {
        return Stream.of(
                arguments(FaultSpec.drop().from("node-a"), "FAULT_DROP"),
                arguments(FaultSpec.drop().from("node-b"), "FAULT_DROP"),
                arguments(FaultSpec.hold().from("node-a"), "FAULT_HOLD"),
                arguments(FaultSpec.delay(Duration.ofMinutes(1)), "FAULT_DELAY"),
                arguments(FaultSpec.corrupt().from("node-a"), "FAULT_CORRUPT"),
                arguments(FaultSpec.partition("node-a"), "FAULT_PARTITION"));
    }

    @ParameterizedTest
    @MethodSource("faultsThatExhaustRetries")
    void retriesRunOutOnAFault(FaultSpec fault, String cause) {
        a.connect(b);
        cluster.client().faults().add(fault.name("gremlin"));
        Explanation explanation = cluster.client().explain(a.run(a.writeTo(b)));
        assertThat(explanation.text()).contains("failed with RETRY_EXC_ERR", "gremlin");
        assertThat(explanation.incidents()).extracting(Incident::code).contains(cause);
    }

    @Test
    void retriesRunOutOnAPeerQpInError() {
        a.connect(b);
        b.qp().modify(QpAttributes.to(QueuePair.State.ERR));
        assertRetryExceeded("QP_NOT_READY", "node-b dropped it: QP " + b.qp().number() + " is in ERR");
    }

    @Test
    void retriesRunOutOnADeadAgent() {
        a.connect(b);
        cluster.kill("node-b");
        assertRetryExceeded("DESTINATION_DOWN", "node-b, which is down");
    }

    @Test
    void retriesRunOutOnAWrongDestinationQp() {
        a.qp().connect(b.qp().endpoint(), QpAttributes.none().destinationQp(999));
        assertRetryExceeded("UNKNOWN_QP", "node-b dropped it: there is no QP 999");
    }

    @Test
    void accessErrorNamesAnUnknownKey() {
        assertDenied(
                new RemoteAddress(b.memory().address(), 0x123456), 8, "UNKNOWN_KEY", "rkey 0x123456 was never issued");
    }

    @Test
    void accessErrorNamesAStaleTag() {
        assertDenied(
                new RemoteAddress(b.memory().address(), b.memory().rkey() ^ 1),
                8,
                "STALE_KEY",
                "is now 0x" + Integer.toHexString(b.memory().rkey()));
    }

    @Test
    void accessErrorNamesAWrongPd() {
        assertDenied(
                b.context()
                        .allocPd()
                        .register(b.buffer(), LOCAL_WRITE, REMOTE_WRITE)
                        .remote(0),
                8,
                "WRONG_PD",
                "belongs to PD");
    }

    @Test
    void accessErrorNamesAMissingRight() {
        assertDenied(b.pd().register(b.buffer(), REMOTE_READ).remote(0), 8, "MISSING_RIGHT", "lacks REMOTE_WRITE");
    }

    @Test
    void accessErrorNamesARangeOneByteTooLong() {
        assertDenied(
                b.pd().register(b.buffer(), 0, 100, LOCAL_WRITE, REMOTE_WRITE).remote(0),
                101,
                "OUT_OF_BOUNDS",
                "101 bytes at");
    }

    @Test
    void accessErrorSaysWhoInvalidatedTheKeyAndWhen() {
        a.connect(b);
        FastMapping mapping = b.pd().allocFastRegion(16).map(b.buffer(), LOCAL_WRITE, REMOTE_WRITE);
        b.run(SendRequest.fastRegister(mapping));
        b.qp().post(ReceiveRequest.into());
        a.run(SendRequest.send().invalidate(mapping.rkey()));
        cluster.sleep(Duration.ofMillis(3));
        assertThat(cluster.client()
                        .explain(a.run(SendRequest.write(a.memory().sge(0, 8), mapping.remote(0))
                                .id(7)))
                        .text())
                .isEqualTo(
                        "RDMA_WRITE 7 on node-a QP %1$d failed with REM_ACCESS_ERR: node-b refused it: rkey 0x%2$x was invalidated by a SEND_WITH_INV from node-a QP %1$d 3 ms earlier.",
                        a.qp().number(), mapping.rkey());
    }

    @Test
    void qpInEndlessRnrRetriesIsNamedUntilItGetsThrough() {
        a.connect(b);
        a.qp().post(SendRequest.send());
        cluster.sleep(Duration.ofMillis(50));
        assertThat(cluster.client().diagnose()).singleElement().satisfies(found -> {
            assertThat(found.incidents())
                    .extracting(Incident::code)
                    .containsExactly("WAITING_FOR_RECEIVE", "NO_RECEIVE");
            assertThat(found.text())
                    .startsWith("SEND on node-a QP " + a.qp().number() + " is stuck")
                    .contains("for ever", "node-b");
        });
        b.qp().post(ReceiveRequest.into());
        a.cq().await(SOON);
        assertThat(cluster.client().diagnose()).isEmpty();
    }

    @Test
    void qpWithoutATimeoutIsNamedWithWhatBecameOfItsPacket() {
        a.qp().connect(b.qp().endpoint(), QpAttributes.none().timeout(0));
        a.qp().post(a.writeTo(b));
        cluster.sleep(SOON);
        assertThat(cluster.client().diagnose("node-a"))
                .singleElement()
                .asString()
                .contains("timeout 0 waits for ever", "is in RESET");
    }

    @Test
    void sendQueueFullOfUnsignaledWorkIsNamed() {
        a.connect(b);
        IntStream.range(1, a.qp().maxSendWr())
                .forEach(i -> a.qp().post(a.writeTo(b).unsignaled()));
        cluster.sleep(SOON);
        assertThat(cluster.client().diagnose()).isEmpty();
        a.qp().post(a.writeTo(b).unsignaled());
        assertThat(cluster.client().diagnose("node-a", a.qp().number()))
                .singleElement()
                .asString()
                .contains("is stuck", "full of " + a.qp().maxSendWr() + " unsignaled");
        assertThat(cluster.client().diagnose("node-a", a.qp().number() + 1)).isEmpty();
        assertThat(cluster.client().diagnose("node-b")).isEmpty();
    }

    @Test
    void countersTellWhatALossCost() {
        QueuePair.connect(a.qp(), b.qp(), QpAttributes.none().pathMtu(1024));
        int[] seen = {0};
        Cables.tap(cluster, crossing -> {
            if (!crossing.from().equals("node-a") || ++seen[0] != 2) {
                crossing.pass();
            }
        });
        assertThat(a.run(SendRequest.write(a.memory().sge(0, 4096), b.memory().remote(0)))
                        .ok())
                .isTrue();
        assertThat(counters("node-a"))
                .containsEntry("port_xmit_packets", 7L)
                .containsEntry("port_rcv_packets", 2L)
                .containsEntry("port_rcv_data", 2 * 62 / 4L)
                .containsEntry("packet_seq_err", 1L)
                .containsEntry("local_ack_timeout_err", 0L);
        assertThat(counters("node-b"))
                .containsEntry("port_rcv_packets", 6L)
                .containsEntry("out_of_sequence", 1L)
                .containsEntry("rx_write_requests", 1L)
                .containsEntry("duplicate_request", 0L);

        Cables.tap(cluster, crossing -> {
            if (!crossing.from().equals("node-b")) {
                crossing.pass();
            }
        });
        a.run(a.writeTo(b));
        assertThat(counters("node-a"))
                .containsEntry("local_ack_timeout_err", 8L)
                .containsEntry("req_transport_retries_exceeded", 1L)
                .containsEntry("req_cqe_error", 1L);
        assertThat(counters("node-b")).containsEntry("duplicate_request", 7L);
    }

    private Map<String, Long> counters(String node) {
        Map<String, Long> all = new HashMap<>();
        cluster.client().counters(node).stream()
                .filter(group -> group.scope() != Counters.Scope.LINK)
                .forEach(group -> all.putAll(group.values()));
        return all;
    }

    private void assertRetryExceeded(String cause, String words) {
        assertRetryExceeded(List.of(cause), words);
    }

    private void assertRetryExceeded(List<String> causes, String... words) {
        assertExplained(
                SendRequest.write(a.memory().sge(0, 4096), b.memory().remote(0)),
                Completion.Status.RETRY_EXC_ERR,
                causes,
                words);
    }

    private void assertDenied(RemoteAddress target, int length, String cause, String words) {
        a.connect(b);
        assertExplained(
                SendRequest.write(a.memory().sge(0, length), target),
                Completion.Status.REM_ACCESS_ERR,
                List.of(cause),
                words);
    }

    /** The causes are the only ones given, with the completion in hand and without. */
    private void assertExplained(SendRequest request, Completion.Status status, List<String> causes, String... words) {
        Completion done = a.run(request);
        assertThat(done.status()).isEqualTo(status);
        List<Explanation> found = cluster.client().diagnose("node-a", a.qp().number());
        assertThat(found).hasSize(1);
        for (Explanation explanation : List.of(cluster.client().explain(done), found.get(0))) {
            assertThat(explanation.text()).contains("failed with " + status).contains(words);
            assertThat(explanation.incidents())
                    .extracting(Incident::code)
                    .hasSize(1 + causes.size())
                    .startsWith(done.reason().orElseThrow().code())
                    .containsAll(causes);
        }
    }
}
