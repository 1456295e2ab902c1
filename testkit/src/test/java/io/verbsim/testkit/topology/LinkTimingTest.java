package io.verbsim.testkit.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.verbsim.sdk.Completion;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.SendRequest;
import io.verbsim.testkit.Peer;
import io.verbsim.testkit.TestCluster;
import io.verbsim.testkit.WithCluster;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class LinkTimingTest {
    private static final String UNEVEN = """
            version: 1
            switches: [s1, s2]
            hosts: [a, b]
            links:
              - {between: [a, s1], latency: 1us, rate: %s}
              - {between: [s1, s2], latency: %s, rate: %s}
              - {between: [s2, b], latency: 300ns, rate: %s}
            """;

    /** The bytes of a RoCEv2 packet that are not payload: preamble 8, Ethernet 14, IP 20, UDP 8, BTH 12, ICRC 4, FCS 4, gap 12. */
    private static final int OVERHEAD = 82;

    @ParameterizedTest
    @CsvSource({"4096, 98.04", "1024, 92.59"})
    void goodputIsThePayloadsShareOfEachPacket(int mtu, double percent) {
        try (TestCluster cluster =
                start("{version: 1, hosts: [a, b], defaults: {rate: 100Gbps, latency: 1us, mtu: " + mtu + "}}")) {
            int length = 4 << 20;
            Bulk bulk = Bulk.between(cluster.open("a"), cluster.open("b"), length);

            bulk.write().write();
            Instant first = bulk.from().cq().await().timestamp();
            long ns = Duration.between(first, bulk.awaitWrite().timestamp()).toNanos();

            // Bits per nanosecond are Gb/s, and so percent of this link.
            assertThat(8.0 * length / ns).isCloseTo(percent, within(0.02));
        }
    }

    @Test
    void latencyIsTheSumOverTheHops() {
        assertThat(returnTripNs(UNEVEN.formatted("unlimited", "20us", "unlimited", "unlimited")))
                .isEqualTo(1000 + 20_000 + 300);
    }

    @Test
    void eachHopAddsTheTimeThatItTakesToSendTheFrame() {
        int ackBits = 8 * (OVERHEAD + 4);

        assertThat(returnTripNs(UNEVEN.formatted("8Gbps", "20us", "1Gbps", "4Gbps")))
                .isEqualTo(1000 + 20_000 + 300 + ackBits / 8 + ackBits + ackBits / 4);
    }

    @Test
    @WithCluster(virtualTime = true, fabric = "{version: 1, hosts: [a, b], defaults: {rate: 1Gbps}}")
    void datagramsLeaveAHostNoFasterThanItsLinkTakesThem(Context a, Context b) {
        Peer to = Peer.of(b, QueuePair.Type.UC);
        Bulk bulk = Bulk.of(Peer.of(a, QueuePair.Type.UC).connect(to), to, 1 << 20);

        bulk.write().write();
        Instant first = bulk.from().cq().await().timestamp();
        Duration between = Duration.between(first, bulk.from().cq().await().timestamp());

        assertThat(between.toNanos()).isCloseTo(8L * (256 * (4096 + OVERHEAD) + 16), within(1L));
    }

    /** A packet takes 33 ms at this rate, and the QPs time out after 67 ms. */
    @ParameterizedTest
    @CsvSource({"1Mbps, 1Mbps, 1Mbps", "100Gbps, 1Mbps, 100Gbps", "100Gbps, 100Gbps, 1Mbps"})
    void slowLinkCausesNoTimeout(String first, String middle, String last) {
        try (TestCluster cluster = start(UNEVEN.formatted(first, "1us", middle, last))) {
            Context a = cluster.open("a");
            Context b = cluster.open("b");
            Bulk small = Bulk.between(a, b, 8);
            Bulk forth = Bulk.between(a, b, 1 << 20);
            Bulk back = Bulk.between(b, a, 1 << 20);
            Bulk read = Bulk.between(b, a, 1 << 20);

            back.write();
            small.write().awaitWrite();
            forth.write();
            read.read();
            back.awaitWrite();
            forth.awaitWrite();
            read.awaitRead();

            assertThat(Bulk.counter(cluster.client(), "a", "local_ack_timeout_err"))
                    .isZero();
            assertThat(Bulk.counter(cluster.client(), "b", "local_ack_timeout_err"))
                    .isZero();
        }
    }

    @Test
    void timeoutFarBelowTheRoundTripExpiresAsOnHardware() {
        try (TestCluster cluster = start(UNEVEN.formatted("unlimited", "400ms", "unlimited", "unlimited"))) {
            Peer to = Peer.rc(cluster.open("b"));
            Peer from = Peer.rc(cluster.open("a")).connect(to);

            Completion failed = from.run(from.writeTo(to));

            assertThat(failed.status()).isEqualTo(Completion.Status.RETRY_EXC_ERR);
            assertThat(failed.reason().orElseThrow().sentence())
                    .endsWith("nothing came within 67.1 ms, though a round trip in this fabric may take 800 ms");
        }
    }

    @Test
    @WithCluster(fabric = "{version: 1, hosts: [a, b], defaults: {rate: 100Mbps, latency: 100us}}")
    void pacedLinkCarriesAWriteInRealTime(Context a, Context b) {
        Bulk.between(a, b, 1 << 20).write().awaitWrite();
    }

    /** From the receive completion of a send to its send completion, which is the way of its ACK. */
    private static long returnTripNs(String fabric) {
        try (TestCluster cluster = start(fabric)) {
            Peer to = Peer.rc(cluster.open("b"));
            Peer from = Peer.rc(cluster.open("a")).connect(to);
            to.qp().post(ReceiveRequest.into(to.memory().sge()));

            Completion sent = from.run(SendRequest.send(from.memory().sge(0, 8)));
            return Duration.between(to.cq().await().timestamp(), sent.timestamp())
                    .toNanos();
        }
    }

    private static TestCluster start(String fabric) {
        return TestCluster.builder().fabric(fabric).virtualTime(true).seed(1).start();
    }
}
