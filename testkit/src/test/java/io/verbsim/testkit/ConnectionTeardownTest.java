package io.verbsim.testkit;

import static io.verbsim.sdk.ConnectionEvent.Type.CONNECT_ERROR;
import static io.verbsim.sdk.ConnectionEvent.Type.DISCONNECTED;
import static io.verbsim.sdk.ConnectionEvent.Type.ESTABLISHED;
import static io.verbsim.sdk.ConnectionEvent.Type.REJECTED;
import static io.verbsim.sdk.ConnectionOptions.defaults;
import static io.verbsim.testkit.Meeting.AGES;
import static io.verbsim.testkit.Meeting.PORT;
import static io.verbsim.testkit.Meeting.assertFails;
import static io.verbsim.testkit.Meeting.assertRefused;
import static io.verbsim.testkit.Meeting.next;
import static io.verbsim.wire.mad.CmMessage.DREP;
import static io.verbsim.wire.mad.CmMessage.DREQ;
import static io.verbsim.wire.mad.CmMessage.REP;
import static io.verbsim.wire.mad.CmMessage.RTU;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbsim.sdk.Connection;
import io.verbsim.sdk.ConnectionFailedException;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.Errno;
import io.verbsim.sdk.LinkLayer;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QueuePair.State;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Taking away an id, its QP or its context, in each state. */
class ConnectionTeardownTest {
    enum Loss {
        ID_CLOSED,
        QP_CLOSED,
        QP_RESET,
        CONTEXT_CLOSED;

        void inflict(Peer owner, Connection end) {
            switch (this) {
                case ID_CLOSED -> end.close();
                case QP_CLOSED -> owner.qp().close();
                case QP_RESET -> owner.qp().modify(QpAttributes.to(State.RESET));
                case CONTEXT_CLOSED -> owner.context().close();
            }
        }

        boolean leavesTheId() {
            return this == QP_CLOSED || this == QP_RESET;
        }
    }

    private final Meeting m = new Meeting(LinkLayer.ETHERNET);

    @AfterEach
    void nothingIsLeft() {
        try (m) {
            m.assertNothingIsLeft();
        }
    }

    @ParameterizedTest
    @EnumSource
    void aConnectIsWithdrawn(Loss loss) {
        Meeting.Ends ends = m.request();

        loss.inflict(m.client, ends.active());

        assertFails(ends.passive(), REJECTED, 4, "PEER_GAVE_UP");
        if (loss.leavesTheId()) {
            assertFails(ends.active(), CONNECT_ERROR, -103, "QP_LOST");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"ID_CLOSED", "CONTEXT_CLOSED"})
    void anUnansweredRequestIsRejected(Loss loss) {
        Meeting.Ends ends = m.request();

        loss.inflict(m.server, ends.passive());

        assertFails(ends.active(), REJECTED, 28, "REJECTED_BY_APPLICATION");
    }

    @ParameterizedTest
    @EnumSource
    void anAcceptWhoseReplyHasNotArrivedIsRejected(Loss loss) {
        m.tap.loseAll(REP);
        Meeting.Ends ends = m.startAccept();

        loss.inflict(m.server, ends.passive());

        assertFails(ends.active(), REJECTED, 28, "REJECTED_BY_APPLICATION");
        if (loss.leavesTheId()) {
            assertFails(ends.passive(), CONNECT_ERROR, -103, "QP_LOST");
        }
    }

    @ParameterizedTest
    @EnumSource
    void anAcceptWhoseReplyHasArrivedIsDisconnected(Loss loss) {
        m.tap.loseAll(RTU);
        Meeting.Ends ends = m.startAccept();
        next(ends.active(), ESTABLISHED);

        loss.inflict(m.server, ends.passive());

        assertFails(ends.active(), DISCONNECTED, -104, "REJECTED_BY_APPLICATION");
    }

    @ParameterizedTest
    @EnumSource
    void aConnectionIsDisconnectedEvenIfDreqsAreLost(Loss loss) {
        Meeting.Ends ends = m.establish();
        m.tap.lose(2, DREQ);

        loss.inflict(m.client, ends.active());

        assertThat(next(ends.passive(), DISCONNECTED).status()).isZero();
        if (loss.leavesTheId()) {
            next(ends.active(), DISCONNECTED);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aDisconnectGoesOn(Loss loss) {
        Meeting.Ends ends = m.establish();
        m.tap.lose(2, DREQ);
        ends.passive().disconnect();

        loss.inflict(m.server, ends.passive());

        next(ends.active(), DISCONNECTED);
    }

    @Test
    void aQpMovedToErrorDuringAConnectFailsIt() {
        Meeting.Ends ends = m.request();
        m.client.qp().modify(QpAttributes.to(State.ERR));

        ends.passive().startAccept(m.server.qp(), defaults());

        assertFails(ends.active(), CONNECT_ERROR, -103, "QP_LOST");
        assertFails(ends.passive(), REJECTED, 28, "REJECTED_BY_APPLICATION");
    }

    @Test
    void closingAListenerRejectsUntakenRequestsAndKeepsTheRest() {
        m.establish();
        Connection taken = m.ask(Peer.rc(m.client.context()), defaults());
        Connection request = m.listener.await(AGES);
        Connection untaken = m.ask(Peer.rc(m.client.context()), defaults());
        m.cluster.sleep(Duration.ofMillis(1));

        m.listener.close();

        assertFails(untaken, REJECTED, 28, "REJECTED_BY_APPLICATION");
        request.accept(Peer.rc(m.server.context()).qp());
        next(taken, ESTABLISHED);
        m.assertDataFlowsBothWays();
    }

    @Test
    void aNodeHas16384IdsAndGetsThemBackHoweverTheyEnded() {
        Meeting.Ends established = m.establish();
        Peer other = Peer.rc(m.server.context());
        other.qp().startConnect("nobody", PORT, defaults()).close();
        assertThatThrownBy(() -> other.qp().connect("node-a", PORT)).isInstanceOf(ConnectionFailedException.class);
        m.ask(Peer.rc(m.client.context()), defaults());
        m.listener.await(AGES).reject(new byte[0]);
        m.tap.loseAll(DREP);
        established.passive().close();
        m.server.context().close();
        m.settle();

        try (Context full = m.cluster.open("node-b")) {
            Set<Integer> ports = new HashSet<>(Set.of(full.listen(PORT).port()));
            IntStream.range(1, 16_384)
                    .forEach(unused -> ports.add(full.listen(0).port()));

            assertThat(ports.size()).isEqualTo(16_384);
            assertRefused(() -> full.listen(0), Errno.ENOMEM, "16384");
            assertRefused(() -> Peer.rc(full).qp().connect("node-a", PORT), Errno.ENOMEM, "16384");
            assertFails(m.ask(Peer.rc(m.client.context()), defaults()), REJECTED, 3, "REJECTED_BY_CM");
        }
    }
}
