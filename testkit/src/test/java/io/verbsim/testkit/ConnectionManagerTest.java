package io.verbsim.testkit;

import static io.verbsim.sdk.ConnectionEvent.Type.ADDR_ERROR;
import static io.verbsim.sdk.ConnectionEvent.Type.DISCONNECTED;
import static io.verbsim.sdk.ConnectionEvent.Type.ESTABLISHED;
import static io.verbsim.sdk.ConnectionEvent.Type.REJECTED;
import static io.verbsim.sdk.ConnectionEvent.Type.UNREACHABLE;
import static io.verbsim.sdk.ConnectionOptions.defaults;
import static io.verbsim.sdk.Errno.EINVAL;
import static io.verbsim.testkit.Meeting.AGES;
import static io.verbsim.testkit.Meeting.MLX4;
import static io.verbsim.testkit.Meeting.PORT;
import static io.verbsim.testkit.Meeting.assertFails;
import static io.verbsim.testkit.Meeting.assertRefused;
import static io.verbsim.testkit.Meeting.next;
import static io.verbsim.wire.mad.CmMessage.DREP;
import static io.verbsim.wire.mad.CmMessage.DREQ;
import static io.verbsim.wire.mad.CmMessage.MRA;
import static io.verbsim.wire.mad.CmMessage.REP;
import static io.verbsim.wire.mad.CmMessage.REQ;
import static io.verbsim.wire.mad.CmMessage.RTU;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbsim.sdk.Access;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.Connection;
import io.verbsim.sdk.ConnectionFailedException;
import io.verbsim.sdk.Errno;
import io.verbsim.sdk.LinkLayer;
import io.verbsim.sdk.Listener;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.QueuePair.State;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.SendRequest;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Connections on a network that loses nothing. */
class ConnectionManagerTest {
    @OnBothLinkLayers
    void connectsCarriesDataAndDisconnects(Meeting m) {
        Meeting.Ends ends = m.establish();
        m.assertDataFlowsBothWays();
        m.server.qp().post(ReceiveRequest.into(m.server.memory().sge()));

        ends.active().disconnect();

        assertThat(next(ends.active(), DISCONNECTED).reason()).isEmpty();
        assertThat(next(ends.passive(), DISCONNECTED).status()).isZero();
        assertThat(m.client.qp().state()).isEqualTo(State.ERR);
        assertThat(m.server.qp().state()).isEqualTo(State.RTS);
        ends.passive().disconnect();
        assertThat(m.server.cq().await(AGES).status()).isEqualTo(Completion.Status.WR_FLUSH_ERR);
        assertThat(m.tap.types()).containsExactly(REQ, REP, RTU, DREQ, DREP);
        assertThat(m.causes()).containsOnly("FLUSHED");
        assertThat(m.server.context().asyncEvents().poll()).isEmpty();
        m.assertNothingIsLeft();
    }

    @OnBothLinkLayers
    void eachEndLearnsWhatTheOtherSent(Meeting m) {
        byte[] asked = filled(56, 1);
        byte[] answered = filled(196, 2);

        Meeting.Ends ends =
                m.establish(defaults().privateData(asked), defaults().privateData(answered));

        assertThat(ends.passive().privateData()).isEqualTo(asked);
        assertThat(ends.passive().peerAddress())
                .isEqualTo(m.client.context().port().ip());
        assertThat(ends.passive().peerPort()).isBetween(32_768, 60_999);
        assertThat(ends.passive().peerQpNumber()).isEqualTo(m.client.qp().number());
        assertThat(ends.active().privateData()).isEqualTo(answered);
        assertThat(ends.active().peerAddress())
                .isEqualTo(m.server.context().port().ip());
        assertThat(ends.active().peerPort()).isEqualTo(PORT);
        assertThat(ends.active().peerQpNumber()).isEqualTo(m.server.qp().number());
    }

    @OnBothLinkLayers
    void bothQpsGetTheAgreedTerms(Meeting m) {
        Meeting.Ends ends = m.establish(
                defaults()
                        .responderResources(3)
                        .initiatorDepth(100)
                        .retryCount(5)
                        .rnrRetry(4)
                        .ackTimeout(17),
                defaults().initiatorDepth(9).rnrRetry(2).retryCount(1));
        QpAttributes client = m.client.qp().query();
        QpAttributes server = m.server.qp().query();

        assertThat(List.of(ends.passive().responderResources(), ends.passive().initiatorDepth()))
                .containsExactly(100, 3);
        assertThat(List.of(ends.active().responderResources(), ends.active().initiatorDepth()))
                .containsExactly(3, 16);
        assertThat(terms(client)).containsExactly(16, 3, 5, 2, 17);
        assertThat(terms(server)).containsExactly(3, 16, 5, 4, 17);
        assertThat(client.sendPsn()).isEqualTo(server.receivePsn()).isNotEqualTo(client.receivePsn());
        assertThat(server.sendPsn()).isEqualTo(client.receivePsn());
        assertThat(client.pathMtu()).hasValue(4096);
    }

    @OnBothLinkLayers
    void anEndThatServesNoReadsAllowsOnlyWrites(Meeting m) {
        m.establish(defaults(), defaults().responderResources(0));

        assertThat(m.server.qp().query().accessFlags()).containsOnly(Access.REMOTE_WRITE);
        assertThat(m.client.qp().query().accessFlags())
                .containsOnly(Access.REMOTE_WRITE, Access.REMOTE_READ, Access.REMOTE_ATOMIC);
        assertThat(m.client.qp().query().maxRdAtomic()).hasValue(0);
    }

    @OnBothLinkLayers
    void receivesPostedBeforeTheAcceptTakeTheFirstSend(Meeting m) {
        Task<Completion> sending = m.cluster.spawn(() -> {
            m.client.qp().connect(m.server.context().port().ip(), PORT);
            return m.client.run(SendRequest.send(m.client.memory().sge(0, 5)));
        });
        Connection request = m.listener.await();
        m.server.qp().init();
        m.server.qp().post(ReceiveRequest.into(m.server.memory().sge()));
        request.accept(m.server.qp());

        assertThat(m.server.cq().await(AGES).byteLength()).isEqualTo(5);
        assertThat(sending.join().ok()).isTrue();
        assertThat(m.causes()).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(names = {"ETHERNET", "INFINIBAND"})
    void aNodeConnectsToItself(LinkLayer link) {
        try (Meeting m = new Meeting(TestCluster.builder().node(MLX4.linkLayer(link)))) {
            Meeting.Ends ends = m.establish();
            m.assertDataFlowsBothWays();
            ends.passive().disconnect();

            next(ends.active(), DISCONNECTED);
            next(ends.passive(), DISCONNECTED);
        }
    }

    @Test
    void nodesOnOneVlanConnect() {
        try (Meeting m = new Meeting(TestCluster.builder().nodes(2, MLX4.vlan(7)))) {
            m.establish();
            m.assertDataFlowsBothWays();

            assertThat(m.tap.first(REQ).frame().ethernet().vlan()).isEqualTo(7);
        }
    }

    @Test
    void aHostThatCannotBeReachedIsAnAddressErrorThatSaysWhy() {
        try (Meeting m = new Meeting(
                TestCluster.builder().node(MLX4).node(MLX4.vlan(7)).node(MLX4.linkLayer(LinkLayer.INFINIBAND)))) {
            Function<String, Connection> to = host -> m.client.qp().startConnect(host, PORT, defaults());

            assertThat(assertFails(to.apply("nobody"), ADDR_ERROR, -113, "UNKNOWN_HOST")
                            .toString())
                    .contains("nobody");
            assertThat(assertFails(to.apply("node-b"), ADDR_ERROR, -101, "OTHER_NETWORK")
                            .toString())
                    .contains("VLAN 7");
            assertThat(assertFails(to.apply("node-c"), ADDR_ERROR, -101, "OTHER_NETWORK")
                            .toString())
                    .contains("InfiniBand");
            assertThat(m.causes()).containsExactly("UNKNOWN_HOST", "OTHER_NETWORK", "OTHER_NETWORK");
            assertThat(m.tap.sent()).isEmpty();
        }
    }

    @OnBothLinkLayers
    void aPortWithoutAListenerRejectsWithReason8(Meeting m) {
        m.listener.close();

        assertThatThrownBy(() -> m.client.qp().connect("node-b", PORT))
                .isInstanceOfSatisfying(
                        ConnectionFailedException.class,
                        failed -> assertThat(failed.event().status()).isEqualTo(8))
                .hasMessageContaining("nothing listens");
        assertThat(m.client.qp().state()).isEqualTo(State.ERR);
        m.assertNothingIsLeft();
    }

    @OnBothLinkLayers
    void aRejectCarriesItsPrivateData(Meeting m) {
        Meeting.Ends ends = m.request();

        ends.passive().reject(filled(148, 3));

        assertThat(assertFails(ends.active(), REJECTED, 28, "REJECTED_BY_APPLICATION")
                        .privateData())
                .isEqualTo(filled(148, 3));
        m.assertNothingIsLeft();
    }

    @OnBothLinkLayers
    void aSlowApplicationIsCoveredByAnMra(Meeting m) {
        Meeting.Ends ends = m.request();
        m.cluster.sleep(Duration.ofSeconds(3));
        ends.passive().accept(m.server.qp());
        m.settle();

        assertThat(m.tap.types()).containsExactly(REQ, REQ, MRA, REP, RTU);
        assertThat(m.listener.poll()).isEmpty();
    }

    @OnBothLinkLayers
    void aRequestThatIsNeverAnsweredTimesOutAndIsWithdrawn(Meeting m) {
        Meeting.Ends ends = m.request();

        assertThat(assertFails(ends.active(), UNREACHABLE, -110, "CONNECTION_TIMEOUT")
                        .toString())
                .contains("neither accepted nor rejected");
        m.settle();
        assertThatThrownBy(() -> ends.passive().accept(m.server.qp()))
                .isInstanceOf(ConnectionFailedException.class)
                .hasMessageContaining("stopped waiting");
        m.establish();
        m.assertDataFlowsBothWays();
    }

    @OnBothLinkLayers
    void aConnectToADeadNodeKeepsAskingForItsTimeout(Meeting m) {
        m.cluster.kill("node-b");
        Instant start = m.cluster.now();

        assertFails(
                m.ask(m.client, defaults().connectTimeout(Duration.ofMinutes(5))),
                UNREACHABLE,
                -110,
                "CONNECTION_TIMEOUT");

        assertThat(Duration.between(start, m.cluster.now()).toSeconds()).isEqualTo(300);
        assertThat(m.tap.count(REQ)).isGreaterThan(300 / 5);
    }

    @OnBothLinkLayers
    void aRequestBeyondTheBacklogWaitsForRoom(Meeting m) {
        m.listener.close();
        Listener narrow = m.server.context().listen(PORT, 1);
        m.ask();
        Connection first = narrow.await(AGES);
        Connection second = m.ask(Peer.rc(m.client.context()), defaults());

        assertThat(narrow.poll(1, Duration.ofSeconds(2))).isEmpty();
        assertThat(m.causes()).containsOnly("BACKLOG_FULL");
        first.close();
        narrow.await(AGES).accept(m.server.qp());
        next(second, ESTABLISHED);
    }

    @OnBothLinkLayers
    void bothEndsMayDisconnectAtOnce(Meeting m) {
        Meeting.Ends ends = m.establish();
        m.tap.rule(mad -> mad.deliverAfter(Duration.ofMillis(10)));

        ends.active().disconnect();
        ends.passive().disconnect();
        m.settle();

        assertThat(ends.active().events().poll()).singleElement().hasToString("DISCONNECTED");
        assertThat(ends.passive().events().poll()).singleElement().hasToString("DISCONNECTED");
        assertThat(m.tap.types()).endsWith(RTU, DREQ, DREQ, DREP, DREP);
        assertThat(m.causes()).containsOnly("FLUSHED");
    }

    @OnBothLinkLayers
    void resetQpsCanBeConnectedAgain(Meeting m) {
        for (int round = 0; round < 300; round++) {
            Meeting.Ends ends = m.establish();
            m.assertDataFlowsBothWays();
            ends.active().close();
            ends.passive().awaitDisconnected(AGES);
            ends.passive().close();
            m.client.qp().modify(QpAttributes.to(State.RESET));
            m.server.qp().modify(QpAttributes.to(State.RESET));
        }
        assertThat(m.tap.sent()).hasSize(300 * 5);
    }

    @OnBothLinkLayers
    void badCallsAreRefusedAndChangeNothing(Meeting m) {
        Map.of(
                        "private_data", defaults().privateData(new byte[57]),
                        "responder_resources", defaults().responderResources(17),
                        "initiator_depth", defaults().initiatorDepth(129),
                        "retry_count", defaults().retryCount(8),
                        "rnr_retry_count", defaults().rnrRetry(8),
                        "ack_timeout", defaults().ackTimeout(32),
                        "timeout", defaults().connectTimeout(Duration.ofHours(2)))
                .forEach((name, options) -> assertRefused(() -> m.ask(m.client, options), EINVAL, name));
        assertRefused(() -> m.client.qp().connect("", PORT), EINVAL, "host");
        assertRefused(() -> m.client.qp().connect("node-b", 0), EINVAL, "port");
        assertRefused(() -> m.ask(Peer.of(m.client.context(), QueuePair.Type.UC), defaults()), EINVAL, "only RC");
        assertRefused(() -> m.server.context().listen(65_536), EINVAL, "port");
        assertRefused(() -> m.server.context().listen(0, 1025), EINVAL, "backlog");
        assertRefused(() -> m.cluster.open("node-b").listen(PORT), Errno.EADDRINUSE, "7174");
        assertThat(m.client.qp().state()).isEqualTo(State.RESET);

        Meeting.Ends ends = m.request();
        assertRefused(m::ask, Errno.EBUSY, "already being connected");
        assertRefused(ends.active()::disconnect, EINVAL, "not established");
        assertRefused(() -> ends.active().reject(new byte[0]), EINVAL, "not a request");
        assertRefused(() -> ends.passive().reject(new byte[149]), EINVAL, "private_data");
        assertRefused(
                () -> ends.passive().accept(m.server.qp(), defaults().privateData(new byte[197])),
                EINVAL,
                "private_data");
        ends.passive().accept(m.server.qp());
        assertRefused(() -> ends.passive().accept(Peer.rc(m.server.context()).qp()), EINVAL, "not a request");
        assertRefused(m::ask, EINVAL, "must be reset");
        m.assertDataFlowsBothWays();
    }

    private static List<Integer> terms(QpAttributes qp) {
        return Stream.of(qp.maxRdAtomic(), qp.maxDestRdAtomic(), qp.retryCount(), qp.rnrRetry(), qp.timeout())
                .map(OptionalInt::getAsInt)
                .toList();
    }

    private static byte[] filled(int length, long seed) {
        byte[] bytes = new byte[length];
        new SplittableRandom(seed).nextBytes(bytes);
        return bytes;
    }
}
