package io.verbsim.testkit;

import static io.verbsim.sdk.ConnectionEvent.Type.CONNECT_ERROR;
import static io.verbsim.sdk.ConnectionEvent.Type.DISCONNECTED;
import static io.verbsim.sdk.ConnectionEvent.Type.ESTABLISHED;
import static io.verbsim.sdk.ConnectionEvent.Type.REJECTED;
import static io.verbsim.sdk.ConnectionEvent.Type.UNREACHABLE;
import static io.verbsim.sdk.ConnectionOptions.defaults;
import static io.verbsim.testkit.Meeting.AGES;
import static io.verbsim.testkit.Meeting.MLX4;
import static io.verbsim.testkit.Meeting.PORT;
import static io.verbsim.testkit.Meeting.assertFails;
import static io.verbsim.testkit.Meeting.next;
import static io.verbsim.wire.mad.CmMessage.DREQ;
import static io.verbsim.wire.mad.CmMessage.REJ;
import static io.verbsim.wire.mad.CmMessage.REP;
import static io.verbsim.wire.mad.CmMessage.REQ;
import static io.verbsim.wire.mad.CmMessage.RTU;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.sdk.Completion;
import io.verbsim.sdk.Connection;
import io.verbsim.sdk.ConnectionOptions;
import io.verbsim.sdk.LinkLayer;
import io.verbsim.sdk.Listener;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QpOptions;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.QueuePair.State;
import io.verbsim.sdk.SendRequest;
import io.verbsim.wire.mad.CmMessage;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumSet;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Connections on a network that loses, repeats and delays MADs. */
class ConnectionLossTest {
    static Stream<Arguments> eachMadOnBothLinkLayers() {
        return Stream.of(LinkLayer.ETHERNET, LinkLayer.INFINIBAND)
                .flatMap(link ->
                        EnumSet.range(CmMessage.REQ, CmMessage.DREP).stream().map(type -> Arguments.of(link, type)));
    }

    @ParameterizedTest
    @MethodSource("eachMadOnBothLinkLayers")
    void losingAMadThreeTimesOnlyDelaysTheOutcome(LinkLayer link, CmMessage type) {
        try (Meeting m = new Meeting(link)) {
            m.tap.lose(3, type);

            rejectThenConnectAndDisconnect(m);

            assertThat(m.tap.count(type)).isGreaterThan(3);
        }
    }

    @ParameterizedTest
    @MethodSource("eachMadOnBothLinkLayers")
    void copiesOfAMadChangeNothingWheneverTheyCome(LinkLayer link, CmMessage type) {
        try (Meeting m = new Meeting(link)) {
            m.tap.first(
                    4,
                    type,
                    mad -> LongStream.of(0, 0, 1, 900, 4500, 9000, 30_000)
                            .forEach(millis -> mad.deliverAfter(Duration.ofMillis(millis))));

            rejectThenConnectAndDisconnect(m);

            assertThat(m.tap.count(type)).isPositive();
            assertThat(m.causes()).containsOnly("REJECTED_BY_APPLICATION", "FLUSHED");
        }
    }

    static LongStream seeds() {
        return LongStream.range(0, 60);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void survivesRandomLossCopiesAndReordering(long seed) {
        NodeSpec node = MLX4.linkLayer(seed % 2 == 0 ? LinkLayer.ETHERNET : LinkLayer.INFINIBAND);
        SplittableRandom random = new SplittableRandom(seed);
        try (Meeting m = new Meeting(TestCluster.builder().nodes(2, node).seed(seed))) {
            m.tap.rule(mad -> {
                for (int copies = random.nextInt(3); copies > 0; copies--) {
                    mad.deliverAfter(Duration.ofMillis(random.nextBoolean() ? 0 : random.nextInt(3000)));
                }
            });

            rejectThenConnectAndDisconnect(m);
        }
    }

    @OnBothLinkLayers
    void theFirstPacketStandsInForTheRtu(Meeting m) {
        m.tap.loseAll(RTU);
        Meeting.Ends ends = m.startAccept();
        next(ends.active(), ESTABLISHED);
        assertThat(m.server.qp().state()).isEqualTo(State.RTR);

        m.assertDataFlowsBothWays();

        next(ends.passive(), ESTABLISHED);
        m.settle();
        assertThat(m.tap.count(REP)).isOne();
    }

    @OnBothLinkLayers
    void aFirstPacketThatFailsTheQpStillEstablishes(Meeting m) {
        m.tap.loseAll(RTU);
        Meeting.Ends ends = m.startAccept();
        next(ends.active(), ESTABLISHED);
        SendRequest write = m.client.writeTo(m.server);
        m.server.memory().close();

        assertThat(m.client.run(write).status()).isEqualTo(Completion.Status.REM_ACCESS_ERR);
        next(ends.passive(), ESTABLISHED);
    }

    @OnBothLinkLayers
    void aDreqThatOvertakesTheRtuEstablishesFirst(Meeting m) {
        m.tap.loseAll(RTU);
        Meeting.Ends ends = m.startAccept();
        next(ends.active(), ESTABLISHED);

        ends.active().disconnect();

        next(ends.passive(), ESTABLISHED);
        next(ends.passive(), DISCONNECTED);
    }

    @OnBothLinkLayers
    void anUnconfirmedAcceptGivesUpAfterFifteenRetriesAndSaysSo(Meeting m) {
        m.tap.loseAll(RTU);
        Meeting.Ends ends = m.startAccept();

        assertFails(ends.passive(), UNREACHABLE, -110, "CONNECTION_TIMEOUT");

        assertThat(m.tap.count(REP)).isEqualTo(16);
        assertThat(m.server.qp().state()).isEqualTo(State.ERR);
        next(ends.active(), ESTABLISHED);
        assertFails(ends.active(), DISCONNECTED, -104, "PEER_GAVE_UP");
    }

    @OnBothLinkLayers
    void aDisconnectFromADeadPeerEndsAfterFifteenRetries(Meeting m) {
        Connection active = m.establish().active();
        m.cluster.kill("node-b");

        active.disconnect();

        assertFails(active, DISCONNECTED, -110, "CONNECTION_TIMEOUT");
        assertThat(m.tap.count(DREQ)).isEqualTo(16);
    }

    @OnBothLinkLayers
    void anAcceptLearnsOfAWithdrawalThatWasLost(Meeting m) {
        m.tap.lose(1, REJ);
        Meeting.Ends ends = m.request();
        ends.active().close();
        m.settle();

        ends.passive().startAccept(m.server.qp(), defaults());

        assertFails(ends.passive(), REJECTED, 6, "REJECTED_BY_CM");
    }

    @OnBothLinkLayers
    void aRestartedNodeAnswersADreqThatItKnowsNothingOf(Meeting m) {
        Connection active = m.establish().active();
        m.cluster.restart("node-b");

        active.disconnect();

        assertThat(next(active, DISCONNECTED).status()).isZero();
        assertThat(m.tap.count(DREQ)).isOne();
    }

    @OnBothLinkLayers
    void aRestartedClientIsRejectedOnceWhileItsStaleConnectionIsEnded(Meeting m) {
        Connection stale = m.establish().passive();
        m.cluster.restart("node-a");
        Peer reborn = Peer.rc(m.cluster.open("node-a"));

        assertFails(m.ask(reborn, defaults()), REJECTED, 10, "STALE_CONNECTION");
        assertFails(stale, DISCONNECTED, -104, "STALE_CONNECTION");
        assertThat(m.server.qp().state()).isEqualTo(State.ERR);

        reborn.qp().modify(QpAttributes.to(State.RESET));
        Connection again = m.ask(reborn, defaults());
        m.listener.await(AGES).accept(Peer.rc(m.server.context()).qp());
        next(again, ESTABLISHED);
    }

    @OnBothLinkLayers
    void aReplyFromARestartedServerEndsTheStaleConnection(Meeting m) {
        Connection stale = m.establish().active();
        m.cluster.restart("node-b");
        Peer reborn = Peer.rc(m.cluster.open("node-b"));
        Listener listener = reborn.context().listen(PORT);
        Connection active = m.ask(Peer.rc(m.client.context()), defaults());
        Connection passive = listener.await(AGES);

        passive.startAccept(reborn.qp(), defaults());

        assertFails(active, CONNECT_ERROR, -103, "STALE_CONNECTION");
        assertFails(passive, REJECTED, 10, "STALE_CONNECTION");
        assertFails(stale, DISCONNECTED, -104, "STALE_CONNECTION");
    }

    @OnBothLinkLayers
    void aBurstLargerThanTheQueuesOfQp1IsAllConnected(Meeting m) {
        int count = 600;
        Instant release = m.cluster.now().plusMillis(200);
        m.tap.first(count, REQ, mad -> mad.deliverAfter(Duration.between(m.cluster.now(), release)));
        List<Connection> actives = Stream.generate(() -> smallQp(m.client).startConnect("node-b", PORT, defaults()))
                .limit(count)
                .toList();
        List<Connection> passives = m.listener.await(count, AGES);
        passives.forEach(request -> request.accept(smallQp(m.server)));
        actives.forEach(Connection::awaitEstablished);

        m.client.context().close();

        passives.forEach(
                passive -> assertThat(next(passive, DISCONNECTED).status()).isZero());
        m.assertNothingIsLeft();
    }

    private static QueuePair smallQp(Peer peer) {
        return peer.pd()
                .createQp(
                        QpOptions.of(QueuePair.Type.RC, peer.cq()).maxSendWr(1).maxReceiveWr(1));
    }

    /** Every type of MAD has a part in this, and each end must see each event exactly once. */
    private static void rejectThenConnectAndDisconnect(Meeting m) {
        ConnectionOptions patient = defaults().connectTimeout(AGES);
        Connection unwanted = m.ask(Peer.rc(m.client.context()), patient);
        m.listener.await(AGES).reject(new byte[] {7});
        assertThat(assertFails(unwanted, REJECTED, 28, "REJECTED_BY_APPLICATION")
                        .privateData())
                .startsWith(7);

        Connection active = m.ask(m.client, patient);
        Connection passive = m.listener.await(AGES);
        m.cluster.sleep(Duration.ofSeconds(5));
        passive.accept(m.server.qp());
        next(active, ESTABLISHED);
        m.cluster.sleep(Duration.ofSeconds(5));
        m.assertDataFlowsBothWays();
        passive.disconnect();

        assertThat(next(active, DISCONNECTED).status()).isZero();
        assertThat(next(passive, DISCONNECTED).status()).isZero();
        m.settle();
        assertThat(m.listener.poll()).isEmpty();
        List.of(unwanted, active, passive)
                .forEach(end -> assertThat(end.events().poll()).isEmpty());
        m.assertNothingIsLeft();
    }
}
