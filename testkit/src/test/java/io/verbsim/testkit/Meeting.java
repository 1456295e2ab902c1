package io.verbsim.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbsim.sdk.Connection;
import io.verbsim.sdk.ConnectionEvent;
import io.verbsim.sdk.ConnectionOptions;
import io.verbsim.sdk.Errno;
import io.verbsim.sdk.Incident;
import io.verbsim.sdk.LinkLayer;
import io.verbsim.sdk.Listener;
import io.verbsim.sdk.RefusedException;
import io.verbsim.sdk.SendRequest;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;

/** A client on the first node and a listening server on the last, in virtual time, with their MADs tapped. */
final class Meeting implements AutoCloseable {
    static final int PORT = 7174;
    static final NodeSpec MLX4 = NodeSpec.of("mlx4");

    /** Longer than anything is repeated or remembered. */
    static final Duration AGES = Duration.ofMinutes(10);

    final TestCluster cluster;
    final MadTap tap;
    final Peer client;
    final Peer server;
    final Listener listener;

    /** The two ends of a connection. */
    record Ends(Connection active, Connection passive) {}

    Meeting(LinkLayer link) {
        this(TestCluster.builder().nodes(2, MLX4.linkLayer(link)).seed(1));
    }

    Meeting(TestCluster.Builder nodes) {
        cluster = nodes.virtualTime(true).start();
        List<String> names = cluster.nodeNames();
        tap = new MadTap(cluster);
        client = Peer.rc(cluster.open(names.get(0)));
        server = Peer.rc(cluster.open(names.get(names.size() - 1)));
        listener = server.context().listen(PORT);
    }

    /** JUnit closes each after its test. */
    static Stream<Named<Meeting>> onBothLinkLayers() {
        return Stream.of(LinkLayer.ETHERNET, LinkLayer.INFINIBAND)
                .map(link -> Named.of(link.name(), new Meeting(link)));
    }

    Connection ask() {
        return ask(client, ConnectionOptions.defaults());
    }

    Connection ask(Peer from, ConnectionOptions options) {
        return from.qp().startConnect(server.context().node(), PORT, options);
    }

    Ends request() {
        return new Ends(ask(), listener.await(AGES));
    }

    Ends startAccept() {
        Ends ends = request();
        ends.passive().startAccept(server.qp(), ConnectionOptions.defaults());
        return ends;
    }

    Ends establish() {
        return establish(ConnectionOptions.defaults(), ConnectionOptions.defaults());
    }

    Ends establish(ConnectionOptions asked, ConnectionOptions granted) {
        Ends ends = new Ends(ask(client, asked), listener.await(AGES));
        ends.passive().accept(server.qp(), granted);
        ends.active().awaitEstablished();
        return ends;
    }

    void assertDataFlowsBothWays() {
        client.buffer().writeLong(0, 41);
        assertThat(client.run(client.writeTo(server)).ok()).isTrue();
        assertThat(server.run(SendRequest.read(
                                server.memory().sge(8, 8), client.memory().remote(0)))
                        .ok())
                .isTrue();
        assertThat(List.of(server.buffer().readLong(0), server.buffer().readLong(8)))
                .containsOnly(41L);
    }

    void settle() {
        cluster.sleep(AGES);
    }

    List<String> causes() {
        return cluster.client().incidents().stream().map(Incident::code).toList();
    }

    /** Once the two contexts are closed, the port is free again and no timer runs. */
    void assertNothingIsLeft() {
        client.context().close();
        server.context().close();
        settle();
        assertThat(cluster.network().clock().idle()).as("no timer runs").isTrue();
        assertThat(cluster.open(server.context().node()).listen(PORT).port()).isEqualTo(PORT);
    }

    static ConnectionEvent next(Connection connection, ConnectionEvent.Type type) {
        ConnectionEvent event = connection.events().await(AGES);
        assertThat(event.type()).as("%s", event).isEqualTo(type);
        return event;
    }

    static ConnectionEvent assertFails(Connection connection, ConnectionEvent.Type type, int status, String cause) {
        ConnectionEvent event = next(connection, type);
        assertThat(event.status()).isEqualTo(status);
        assertThat(event.reason().orElseThrow().code()).isEqualTo(cause);
        assertThat(event.reason().orElseThrow().kind()).isEqualTo(Incident.Kind.CONNECTION);
        return event;
    }

    static void assertRefused(Runnable call, Errno errno, String words) {
        assertThatThrownBy(call::run).isInstanceOfSatisfying(RefusedException.class, refused -> {
            assertThat(refused.errno()).isEqualTo(errno);
            assertThat(refused.sentence()).contains(words);
        });
    }

    @Override
    public void close() {
        cluster.close();
    }
}
