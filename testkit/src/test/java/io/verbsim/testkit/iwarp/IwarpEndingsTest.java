package io.verbsim.testkit.iwarp;

import static io.verbsim.testkit.iwarp.Stream.PORT;
import static io.verbsim.testkit.iwarp.Stream.SIZE;
import static io.verbsim.testkit.iwarp.Stream.SOON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbsim.sdk.Completion;
import io.verbsim.sdk.Connection;
import io.verbsim.sdk.ConnectionEvent;
import io.verbsim.sdk.ConnectionOptions;
import io.verbsim.sdk.Explanation;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.QueuePair.State;
import io.verbsim.sdk.RefusedException;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.TransportType;
import io.verbsim.testkit.iwarp.Stream.End;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The ways in which an established connection ends without a TERMINATE. */
class IwarpEndingsTest {
    private final Stream stream = new Stream();
    private final End a = stream.a;
    private final End b = stream.b;

    @AfterEach
    void stop() {
        stream.close();
    }

    @Test
    void aDisconnectDeliversWhatHadCompletedThenFlushesBothEndsAndLeavesThemIdle() {
        a.receive(0, 8);
        b.receive(0, 8);
        b.receive(8, 8);
        stream.wire.lose = crossing -> true;
        a.succeed(SendRequest.send(new byte[8]));
        stream.active.disconnect();
        assertThat(a.qp().state()).isEqualTo(State.SQD);
        assertThatThrownBy(() -> a.qp().post(SendRequest.send(new byte[8]))).isInstanceOf(RefusedException.class);
        stream.wire.lose = crossing -> false;

        b.success();
        assertThat(flushOf(b)).contains("node-a closed the connection");
        assertThat(flushOf(a)).contains("this end closed the connection");
        for (Connection connection : List.of(stream.active, stream.passive)) {
            ConnectionEvent event = connection.events().await(SOON);
            assertThat(event.type()).isEqualTo(ConnectionEvent.Type.DISCONNECTED);
            assertThat(event.status()).isZero();
            connection.disconnect();
        }
        assertThat(List.of(a.qp().state(), b.qp().state())).containsOnly(State.INIT);
    }

    @Test
    void closingAContextStillDeliversWhatHadCompleted() {
        b.receive(0, 8);
        stream.wire.lose = crossing -> true;
        a.succeed(SendRequest.send(new byte[8]));
        a.context().close();
        stream.wire.lose = crossing -> false;
        b.success();
        assertThat(stream.passive.events().await(SOON).status()).isZero();
    }

    @Test
    void bothEndsMayDisconnectAtOnce() {
        stream.wire.lose = crossing -> true;
        stream.active.disconnect();
        stream.passive.disconnect();
        stream.wire.lose = crossing -> false;
        assertThat(stream.active.events().await(SOON).status()).isZero();
        assertThat(stream.passive.events().await(SOON).status()).isZero();
    }

    @Test
    void aQpMustBeResetBeforeItIsConnectedAgainByEitherTransport() {
        assertThatThrownBy(() -> a.qp().modify(QpAttributes.to(State.RESET))).isInstanceOf(RefusedException.class);
        b.receive(0, 8);
        a.succeed(SendRequest.send(new byte[8]));
        b.success();
        stream.active.disconnect();
        stream.active.awaitDisconnected(SOON);
        stream.passive.awaitDisconnected(SOON);
        assertThatThrownBy(() -> a.qp().connect("node-b", PORT)).hasMessageContaining("must be reset");

        reset();
        a.qp().startConnect("node-b", PORT, ConnectionOptions.defaults());
        b.context().listen(PORT).await(SOON).accept(b.qp());
        assertSendArrives(TransportType.IWARP);

        a.qp().modify(QpAttributes.to(State.ERR));
        stream.cluster.sleep(SOON);
        reset();
        QueuePair.connect(a.qp(), b.qp());
        assertSendArrives(TransportType.INFINIBAND);
    }

    @ParameterizedTest
    @ValueSource(strings = {"moved to ERR", "destroyed"})
    void aQpThatIsGivenUpResetsTheConnection(String how) {
        b.receive(0, 8);
        if (how.equals("destroyed")) {
            a.qp().close();
        } else {
            a.qp().modify(QpAttributes.to(State.ERR));
        }
        assertThat(flushOf(b)).contains("node-a reset the connection", "at node-a", "was " + how);
        assertThat(stream.passive.events().await(SOON).status()).isEqualTo(-104);
        assertThat(b.qp().state()).isEqualTo(State.ERR);
        stream.active.awaitDisconnected(SOON);
    }

    @Test
    void aDeadPeerIsGivenUpAfterTenSecondsAndEveryRequestEndsOnce() {
        stream.cluster.kill("node-b");
        Instant start = stream.cluster.now();
        for (int id = 0; id < 10; id++) {
            a.qp().post(SendRequest.write(a.memory().sge(0, SIZE), b.memory().remote(0))
                    .id(id));
        }
        List<Completion> all = a.cq().await(10, SOON);
        assertThat(Duration.between(start, stream.cluster.now()))
                .isBetween(Duration.ofSeconds(10), Duration.ofSeconds(11));
        assertThat(all)
                .extracting(Completion::id)
                .isEqualTo(LongStream.range(0, 10).boxed().toList());
        assertThat(stream.cluster.client().explain(all.get(9)).text())
                .contains("WR_FLUSH_ERR", "node-b acknowledged nothing for 10", "node-b, which is down");
        assertThat(stream.active.events().await(SOON).status()).isEqualTo(-110);
        assertThat(a.cq().poll()).isEmpty();
    }

    @Test
    void aConnectionThatIsWaitingForItsPeerIsDiagnosedAsStuck() {
        stream.cluster.kill("node-b");
        a.succeed(SendRequest.send(new byte[8]));
        stream.cluster.sleep(Duration.ofSeconds(1));
        assertThat(stream.cluster.client().diagnose("node-a"))
                .singleElement()
                .extracting(Explanation::text)
                .asString()
                .contains("is stuck", "TCP is still trying", "node-b, which is down");
    }

    @Test
    void aPeerThatDiesOwingAReadResponseIsFoundOutByProbes() {
        stream.cluster.sleep(SOON);
        // The response is lost, but a bare ACK for the request arrives.
        stream.wire.lose = crossing -> crossing.from().equals("node-b") && crossing.frame().length > 60;
        a.qp().post(SendRequest.read(a.memory().sge(0, 64), b.memory().remote(0)));
        stream.cluster.sleep(Duration.ofMillis(100));
        stream.cluster.kill("node-b");
        assertThat(flushOf(a)).contains("node-b acknowledged nothing");
    }

    @Test
    void aRestartedPeerResetsTheConnection() {
        a.receive(0, 8);
        stream.cluster.kill("node-b");
        stream.cluster.restart("node-b");
        a.succeed(SendRequest.send(new byte[8]));
        assertThat(flushOf(a)).contains("node-b reset the connection");
    }

    @Test
    void aShortOutageIsSurvived() {
        b.receive(0, SIZE);
        byte[] data = a.fill(1);
        stream.wire.lose = crossing -> true;
        a.succeed(SendRequest.send(a.memory().sge()));
        stream.cluster.sleep(Duration.ofSeconds(8));
        stream.wire.lose = crossing -> false;
        b.success();
        assertThat(b.memory().buffer().read()).isEqualTo(data);
    }

    @Test
    void inRealTimeDataFlowsAndAKilledNodeSaysNoGoodbye() {
        try (Stream live = new Stream(Stream.start(false, 1), ConnectionOptions.defaults(), tap -> tap)) {
            byte[] data = live.a.fill(1);
            live.a.succeed(
                    SendRequest.write(live.a.memory().sge(), live.b.memory().remote(0)));
            live.a.fill(2);
            live.a.succeed(
                    SendRequest.read(live.a.memory().sge(), live.b.memory().remote(0)));
            assertThat(live.a.memory().buffer().read()).isEqualTo(data);
            live.cluster.kill("node-b");
            live.cluster.restart("node-b");
            assertThat(live.a.qp().state()).isEqualTo(State.RTS);
            live.a
                    .qp()
                    .post(SendRequest.read(
                            live.a.memory().sge(), live.b.memory().remote(0)));
            assertThat(live.a.cq().await(SOON).status()).isEqualTo(Completion.Status.WR_FLUSH_ERR);
        }
    }

    private void reset() {
        a.qp().modify(QpAttributes.to(State.RESET));
        b.qp().modify(QpAttributes.to(State.RESET));
    }

    private void assertSendArrives(TransportType transport) {
        b.receive(0, 8);
        a.succeed(SendRequest.send(new byte[5]));
        assertThat(b.success().byteLength()).isEqualTo(5);
        assertThat(a.qp().transport()).isEqualTo(transport);
    }

    private String flushOf(End end) {
        Completion flushed = end.cq().await(SOON);
        assertThat(flushed.status()).isEqualTo(Completion.Status.WR_FLUSH_ERR);
        return stream.cluster.client().explain(flushed).text();
    }
}
