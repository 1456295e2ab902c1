package io.verbsim.agent.cm;

import static io.verbsim.wire.mad.CmMessage.DREP;
import static io.verbsim.wire.mad.CmMessage.DREQ;
import static io.verbsim.wire.mad.CmMessage.MRA;
import static io.verbsim.wire.mad.CmMessage.REJ;
import static io.verbsim.wire.mad.CmMessage.REP;
import static io.verbsim.wire.mad.CmMessage.REQ;
import static io.verbsim.wire.mad.CmMessage.RTU;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import io.verbsim.agent.transport.Port;
import io.verbsim.agent.transport.PortSetup;
import io.verbsim.runtime.host.Host;
import io.verbsim.runtime.host.VirtualNetwork;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.TransportType;
import io.verbsim.wire.PortAddress;
import io.verbsim.wire.mad.CmMessage;
import io.verbsim.wire.mad.Mad;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The kernel's steps, taken one at a time as librdmacm takes them, with QP numbers that have no QP behind them. */
final class CmIdTest {
    private static final List<TransportType> INFINIBAND = List.of(TransportType.TRANSPORT_TYPE_INFINIBAND);
    private static final PortAddress CLIENT = PortAddress.infiniband(1, 0x0a000001, 1);
    private static final PortAddress SERVER = PortAddress.infiniband(2, 0x0a000002, 2);
    private static final int PORT = 7174;
    private static final int CLIENT_QP = 0x111;
    private static final int SERVER_QP = 0x222;
    private static final CmParams ASKED = new CmParams(ByteString.EMPTY, 4, 8, 5, 6, 17);
    private static final CmParams GRANTED = new CmParams(ByteString.EMPTY, 2, 3, 0, 1, 0);
    private static final Duration MOMENT = Duration.ofMillis(1);

    private final VirtualNetwork network = new VirtualNetwork(1);
    private final Map<Integer, BiConsumer<Route, Mad>> receiversByLid = new HashMap<>();
    private final List<CmMessage> sent = new ArrayList<>();
    private final Set<CmMessage> lost = EnumSet.noneOf(CmMessage.class);
    private final CmNode server = node(SERVER);
    private final End active = new End(new CmId(node(CLIENT)), CLIENT_QP);
    private End passive;

    @AfterEach
    void stop() {
        network.close();
    }

    @Test
    void resolvingFindsThePeerAndSendsNothing() {
        resolve();
        pass(Duration.ofMinutes(5));

        assertThat(active.events).containsExactly("RESOLVED");
        assertThat(active.id.peer().orElseThrow()).hasToString("10.0.0.2:7174");
        assertThat(sent).isEmpty();
    }

    @Test
    void aStepOutOfOrderIsRefused() {
        assertThatThrownBy(() -> active.id.connect(ASKED, false)).isInstanceOf(Refused.class);
        request();

        assertThatThrownBy(active.id::establish).hasMessageContaining("REQ_SENT");
        assertThatThrownBy(passive.id::disconnect).hasMessageContaining("not established");
        assertThat(sent).containsExactly(REQ);
    }

    @Test
    void thePassiveEndHasItsAttributesBeforeItAcceptsAndTheActiveEndAfterTheReply() {
        request();
        QpAttributes atServer = passive.id.qpAttributes().orElseThrow();
        assertThat(active.id.qpAttributes()).isEmpty();

        accept();

        QpAttributes atClient = active.id.qpAttributes().orElseThrow();
        assertThat(atServer.rtr())
                .isEqualTo(new QpAttributes.ReadyToReceive(
                        new Route("", 1), 0, 0, 3, CLIENT_QP, atClient.rts().sqPsn(), 8));
        assertThat(atServer.rts())
                .isEqualTo(new QpAttributes.ReadyToSend(atClient.rtr().rqPsn(), 17, 5, 6, 4));
        assertThat(atClient.rtr())
                .isEqualTo(new QpAttributes.ReadyToReceive(
                        new Route("", 2), 0, 0, 3, SERVER_QP, atServer.rts().sqPsn(), 3));
        assertThat(atClient.rts())
                .isEqualTo(new QpAttributes.ReadyToSend(atServer.rtr().rqPsn(), 17, 5, 1, 2));
    }

    @Test
    void theRtuWaitsForEstablishAndARepeatedReplyGetsAnMra() {
        request();
        accept();
        pass(Duration.ofSeconds(4));
        assertThat(active.events).containsExactly("RESOLVED", "RESPONSE from QP " + SERVER_QP);
        assertThat(passive.events).isEmpty();
        assertThat(sent).containsExactly(REQ, REP, REP, MRA);

        active.id.establish();
        pass(MOMENT);

        assertThat(sent).endsWith(RTU);
        assertThat(passive.events).containsExactly("ESTABLISHED");
    }

    @Test
    void destroyingAnIdThatHasItsResponseRejectsTheReply() {
        request();
        accept();

        active.id.destroy();
        pass(MOMENT);

        assertThat(passive.events).containsExactly("REJECTED 28");
    }

    @Test
    void notifyStandsInForALostRtuOnce() {
        lost.add(RTU);
        establish();
        assertThat(passive.events).isEmpty();

        passive.id.notifyFirstPacket();
        passive.id.notifyFirstPacket();
        pass(Duration.ofMinutes(5));

        assertThat(passive.events).containsExactly("ESTABLISHED");
        assertThat(sent).containsExactly(REQ, REP, RTU);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theDrepWaitsForDisconnectOrDestroy(boolean destroy) {
        establish();
        active.id.disconnect();
        pass(Duration.ofSeconds(1));
        assertThat(passive.events).containsExactly("ESTABLISHED", "DISCONNECTED 0");
        assertThat(sent).containsSequence(DREQ, DREQ).doesNotContain(DREP);

        if (destroy) {
            passive.id.destroy();
        } else {
            passive.id.disconnect();
        }
        pass(MOMENT);

        assertThat(sent).endsWith(DREP);
        assertThat(active.events).endsWith("ESTABLISHED", "DISCONNECTED 0");
        assertThat(passive.events).hasSize(2);
    }

    @Test
    void aConnectWithoutATimeoutGivesUpAfterSixteenTries() {
        lost.addAll(List.of(REQ, REJ));
        request();

        pass(Duration.ofMinutes(5));

        assertThat(active.events).containsExactly("RESOLVED", "UNREACHABLE -110");
        assertThat(sent).filteredOn(REQ::equals).hasSize(16);
    }

    private void resolve() {
        server.ports()
                .listen(
                        server.ports().bind(Service.tcp(PORT), Ports.Families.IPV4, true, false),
                        new CmListener(PORT, 1, id -> passive = new End(id, SERVER_QP)));
        active.id.resolve("server", PORT);
        pass(MOMENT);
    }

    private void request() {
        resolve();
        active.id.connect(ASKED, false);
        pass(MOMENT);
    }

    private void accept() {
        passive.id.accept(GRANTED);
        pass(MOMENT);
    }

    private void establish() {
        request();
        accept();
        active.id.establish();
        pass(MOMENT);
    }

    private void pass(Duration time) {
        network.clock().advanceTo(network.clock().nowNs() + time.toNanos());
    }

    /** A node whose MADs go straight to the other's connection manager, and which finds every host at the server. */
    private CmNode node(PortAddress address) {
        Host host = network.host("lid-" + address.lid());
        Journal journal = new Journal("node", host.scheduler(), host.meters(), 100);
        MadPort gsi = new MadPort() {
            @Override
            public void send(Route to, Mad mad) {
                sent.add(CmMessage.of(mad));
                if (!lost.contains(CmMessage.of(mad))) {
                    host.scheduler()
                            .execute(() -> receiversByLid.get(to.lid()).accept(new Route("", address.lid()), mad));
                }
            }

            @Override
            public void close() {
                receiversByLid.remove(address.lid());
            }
        };
        CmNode node = new CmNode(
                new CmNode.Device("mlx4", INFINIBAND, 0),
                new Port(new PortSetup(host.scheduler(), null, journal, host.meters(), 0, false, 0), address),
                receiver -> {
                    receiversByLid.put(address.lid(), receiver);
                    return gsi;
                },
                host,
                journal,
                (name, onFound, onFailure) -> host.scheduler()
                        .execute(() ->
                                onFound.accept(new Destination("server", SERVER, "mlx4", INFINIBAND, 1024, "", ""))));
        node.linkUp();
        return node;
    }

    private static final class End implements CmId.Handler {
        final CmId id;
        final List<String> events = new ArrayList<>();

        End(CmId id, int qpNumber) {
            this.id = id;
            id.handleWith(this);
            id.useQp(qpNumber, false, null);
        }

        @Override
        public void onResolved() {
            events.add("RESOLVED");
        }

        @Override
        public void onConnectResponse(Peer replier) {
            events.add("RESPONSE from QP " + replier.qpNumber());
        }

        @Override
        public void onEstablished() {
            events.add("ESTABLISHED");
        }

        @Override
        public void onEnded(Ending ending, IncidentRecord reason) {
            events.add(Words.name(ending.type()) + " " + ending.status());
        }
    }
}
