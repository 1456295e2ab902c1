package io.verbsim.testkit.iwarp;

import static io.verbsim.testkit.iwarp.Stream.DEVICE;
import static io.verbsim.testkit.iwarp.Stream.PORT;
import static io.verbsim.testkit.iwarp.Stream.SOON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.Unpooled;
import io.verbsim.sdk.Connection;
import io.verbsim.sdk.ConnectionEvent;
import io.verbsim.sdk.ConnectionOptions;
import io.verbsim.sdk.Errno;
import io.verbsim.sdk.Incident;
import io.verbsim.sdk.Listener;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.QueuePair.State;
import io.verbsim.sdk.RefusedException;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.TransportType;
import io.verbsim.testkit.Cables;
import io.verbsim.testkit.NodeSpec;
import io.verbsim.testkit.TestCluster;
import io.verbsim.testkit.iwarp.Stream.End;
import io.verbsim.wire.iwarp.TcpFrame;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Making connections between node-a and node-b, which speak iWARP and RC, node-c (only RC) and node-d (only iWARP). */
class IwarpConnectionTest {
    private static final int ECONNRESET = -104;
    private static final int ECONNREFUSED = -111;

    private final TestCluster cluster = TestCluster.builder()
            .nodes(2, NodeSpec.of(DEVICE))
            .node(NodeSpec.of("mlx4"))
            .node(NodeSpec.of(DEVICE).strict(true))
            .virtualTime(true)
            .start();
    private final End a = End.on(cluster, "node-a");
    private final End b = End.on(cluster, "node-b");
    private final Listener listener = b.context().listen(PORT, 2);

    @AfterEach
    void stop() {
        cluster.close();
    }

    @Test
    void devicesReportTheirTransports() {
        assertThat(cluster.client().nodes())
                .allSatisfy(
                        node -> assertThat(cluster.open(node.name()).device().transports())
                                .isEqualTo(node.transports()))
                .extracting(node -> node.transports().toString())
                .containsExactly("[INFINIBAND, IWARP]", "[INFINIBAND, IWARP]", "[INFINIBAND]", "[IWARP]");
    }

    @ParameterizedTest
    @CsvSource({"node-a, IWARP", "node-b, IWARP", "node-c, INFINIBAND", "node-d, IWARP"})
    void oneListenerServesEachPeerWithTheTransportThatBothHave(String node, TransportType expected) {
        End client = End.on(cluster, node);
        b.receive(0, 8);
        Connection active = client.qp().startConnect("node-b", PORT, ConnectionOptions.defaults());
        Connection passive = listener.await(SOON);
        assertThat(passive.transport()).isEqualTo(expected);
        passive.accept(b.qp());
        active.awaitEstablished();
        assertThat(List.of(active.transport(), client.qp().transport(), b.qp().transport()))
                .containsOnly(expected);
        client.succeed(SendRequest.send(new byte[8]));
        b.success();
    }

    @Test
    void privateDataKeepsItsLengthAndDepthsAreAgreed() {
        byte[] longest = new byte[256];
        Arrays.fill(longest, (byte) 7);
        Connection active = connect(ConnectionOptions.defaults()
                .privateData(longest)
                .initiatorDepth(6)
                .responderResources(3));
        Connection passive = listener.await(SOON);
        assertThat(passive.privateData()).isEqualTo(longest);
        assertThat(List.of(passive.responderResources(), passive.initiatorDepth()))
                .containsExactly(6, 3);
        passive.accept(
                b.qp(),
                ConnectionOptions.defaults().privateData(new byte[] {1, 2}).responderResources(4));
        active.awaitEstablished();
        assertThat(active.privateData()).containsExactly(1, 2);
        assertThat(a.qp().query().maxRdAtomic()).hasValue(4);
        assertThat(b.qp().query().maxRdAtomic()).hasValue(3);
    }

    @Test
    void privateDataMustFitTheTransport() {
        assertThatThrownBy(() -> connect(ConnectionOptions.defaults().privateData(new byte[257])))
                .isInstanceOf(RefusedException.class)
                .hasMessageContaining("256");
        Connection overRc =
                a.qp().startConnect("node-c", PORT, ConnectionOptions.defaults().privateData(new byte[57]));
        assertThat(overRc.events().await(SOON).reason().orElseThrow().sentence())
                .contains("56", "57");
    }

    @Test
    void aRejectCarriesItsData() {
        Connection active = connect(ConnectionOptions.defaults());
        listener.await(SOON).reject(new byte[] {9});
        assertThat(assertRejected(active, ECONNREFUSED, "REJECTED_BY_APPLICATION")
                        .privateData())
                .containsExactly(9);
    }

    @Test
    void aPortWithoutAListenerRefuses() {
        assertRejected(
                a.qp().startConnect("node-b", PORT + 1, ConnectionOptions.defaults()), ECONNREFUSED, "NO_LISTENER");
    }

    @Test
    void aRequestThatIsNotAnsweredInTimeIsWithdrawnAndItsQpCanTryAgain() {
        Connection active = connect(ConnectionOptions.defaults().connectTimeout(Duration.ofSeconds(15)));
        Connection passive = listener.await(SOON);
        assertThat(active.events().await(SOON).type()).isEqualTo(ConnectionEvent.Type.UNREACHABLE);
        assertRejected(passive, ECONNRESET, "CONNECTION_RESET");

        connect(ConnectionOptions.defaults());
        listener.await(SOON).accept(b.qp());
        assertThat(a.qp().state()).isEqualTo(State.RTS);
    }

    @Test
    void aNodeThatIsDownIsUnreachable() {
        cluster.kill("node-d");
        ConnectionEvent event = a.qp().startConnect("node-d", PORT, ConnectionOptions.defaults())
                .events()
                .await(SOON);
        assertThat(event.type()).isEqualTo(ConnectionEvent.Type.UNREACHABLE);
        assertThat(event.reason().orElseThrow().sentence()).contains("SYN");
    }

    @Test
    void requestsBeyondTheBacklogWaitForRoom() {
        for (int client = 0; client < 3; client++) {
            End.on(cluster, "node-a").qp().startConnect("node-b", PORT, ConnectionOptions.defaults());
        }
        cluster.sleep(Duration.ofSeconds(2));
        List<Connection> waiting = listener.poll();
        assertThat(waiting).hasSize(2);
        waiting.get(0).accept(b.qp());
        listener.await(SOON).accept(b.pd().createQp(QueuePair.Type.RC, b.cq()));
    }

    /** The offsets are those of the key, the flags and the revision in the request of RFC 5044. */
    @ParameterizedTest
    @CsvSource({"3, 0x01", "16, 0x80", "17, 0x03"})
    void aRequestThatMpaCannotAgreeToIsResetUnseen(int offset, int bits) {
        Cables.tap(cluster, crossing -> {
            TcpFrame frame = new TcpFrame();
            frame.parse(Unpooled.wrappedBuffer(crossing.frame()), 0, crossing.frame().length);
            if (crossing.from().equals("node-a") && frame.payloadLength() > 0) {
                crossing.frame()[frame.payloadOffset() + offset] ^= (byte) bits;
                frame.seal();
            }
            crossing.pass();
        });
        assertRejected(connect(ConnectionOptions.defaults()), ECONNRESET, "CONNECTION_RESET");
        assertThat(listener.poll()).isEmpty();
        assertThat(cluster.client().incidents()).extracting(Incident::code).contains("BAD_MPA_FRAME");
    }

    @Test
    void aStrictNodeRefusesRcByModify() {
        End strict = End.on(cluster, "node-d");
        assertThatThrownBy(() -> QueuePair.connect(strict.qp(), a.qp()))
                .isInstanceOfSatisfying(RefusedException.class, refused -> {
                    assertThat(refused.errno()).isEqualTo(Errno.EINVAL);
                    assertThat(refused.sentence()).contains(DEVICE, "iWARP");
                });
        assertThat(strict.qp().state()).isEqualTo(State.INIT);
    }

    @ParameterizedTest
    @CsvSource({"node-c, node-d", "node-d, node-c"})
    void aStrictNodeAndOneWithoutIwarpCannotConnect(String from, String to) {
        cluster.open(to).listen(PORT);
        Connection active = End.on(cluster, from).qp().startConnect(to, PORT, ConnectionOptions.defaults());
        Incident reason = active.events().await(SOON).reason().orElseThrow();
        assertThat(reason.code()).isEqualTo("NO_COMMON_TRANSPORT");
        assertThat(reason.sentence()).contains(DEVICE, "mlx4");
    }

    private Connection connect(ConnectionOptions options) {
        return a.qp().startConnect("node-b", PORT, options);
    }

    private static ConnectionEvent assertRejected(Connection connection, int status, String cause) {
        ConnectionEvent event = connection.events().await(SOON);
        assertThat(event.type()).isEqualTo(ConnectionEvent.Type.REJECTED);
        assertThat(event.status()).isEqualTo(status);
        assertThat(event.reason().orElseThrow().code()).isEqualTo(cause);
        return event;
    }
}
