package io.verbsim.runtime.host;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.net.HostAndPort;
import io.grpc.Status;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse;
import io.grpc.health.v1.HealthGrpc;
import io.verbsim.internal.Hello;
import io.verbsim.internal.JoinRequest;
import io.verbsim.internal.security.Credentials;
import io.verbsim.internal.security.Token;
import io.verbsim.runtime.link.Link;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What a connection may do before it has shown the token or a ticket. */
final class UnauthenticatedConnectionsTest {
    private static final HealthCheckRequest CHECK = HealthCheckRequest.getDefaultInstance();

    private final Host host = withToken("server");
    private final Host member = withToken("member");
    private final Host anonymous = LiveHost.onLoopback("anonymous");
    private final HostAndPort grpc = host.serveGrpc(0, List.of(new Echo().bindService()));
    private final List<Socket> sockets = new ArrayList<>();

    @AfterEach
    void close() throws IOException {
        for (Socket socket : sockets) {
            socket.close();
        }
        List.of(member, anonymous, host).forEach(Host::close);
    }

    @Test
    @Tag("slow")
    void crowdOnTheGrpcPortLosesItsOldestAndKeepsNoMemberOut() throws Exception {
        Echo.Call before = new Echo().call(member, grpc);
        before.answered.get();

        overfill(grpc);

        assertThat(new Echo().call(member, grpc).answered.get()).isTrue();
        assertThat(before.ended).isNotDone();
    }

    @Test
    void crowdOnTheLinkPortLosesItsOldestAndLeavesLinksAlone() throws Exception {
        Recorder far = new Recorder(1);
        Recorder near = new Recorder(0);
        HostAndPort links = host.serveLinks(0, far);
        member.run(() -> member.dialLink(links, Recorder.TICKET, near));
        Link link = near.link.get();

        overfill(links);

        member.run(() -> Recorder.send(link, Recorder.TICKET));
        assertThat(far.expected.get()).containsExactly(Recorder.TICKET);
    }

    @Test
    void crowdOnTheHttpPortLosesItsOldestAndFailsNoProbe() throws IOException {
        HostAndPort http = host.serveHttp(0);

        overfill(http);

        assertThat(ask(http, "GET /healthz HTTP/1.1")).startsWith("HTTP/1.1 200");
    }

    @Test
    void longHttpRequestIsToldTheLimit() throws IOException {
        HostAndPort http = host.serveHttp(0);

        assertThat(List.of(
                        ask(http, "GET /" + "x".repeat(4096) + " HTTP/1.1"),
                        ask(http, "GET /healthz HTTP/1.1\r\nx: " + "x".repeat(8192))))
                .allMatch(answer -> answer.contains("a line of 4 KiB and headers of 8 KiB"));
    }

    @Test
    void onlyAMemberMaySendMuch() throws Exception {
        String much = "x".repeat(3 << 20);
        JoinRequest large = JoinRequest.newBuilder()
                .setHello(Hello.newBuilder().setName(much))
                .build();

        assertThat(member.call(() -> new Echo.Call(member.dialGrpc(grpc), large))
                        .answered
                        .get())
                .isTrue();
        assertThatThrownBy(
                        () -> health().check(CHECK.toBuilder().setService(much).build()))
                .extracting(error -> Status.fromThrowable(error).getCode())
                .isIn(Status.Code.UNAVAILABLE, Status.Code.UNKNOWN);
    }

    @Test
    void connectionWithoutTokenMayCheckHealthOftenButWatchOnlyEightTimesAtOnce() {
        HealthGrpc.HealthBlockingStub health = health();
        for (int i = 0; i < 20; i++) {
            assertThat(health.check(CHECK).getStatus()).isEqualTo(HealthCheckResponse.ServingStatus.NOT_SERVING);
        }
        for (int i = 0; i < 8; i++) {
            assertThat(health.watch(CHECK).hasNext()).isTrue();
        }

        Iterator<HealthCheckResponse> ninth = health.watch(CHECK);

        assertThatThrownBy(ninth::next).hasMessageContaining("without the token may have 8 calls open");
    }

    /** Opens one connection too many, and reads the first to its end. */
    private void overfill(HostAndPort port) throws IOException {
        for (int i = 0; i <= 1024; i++) {
            connect(port);
        }
        // Sooner than any port gives up on a silent connection.
        sockets.get(0).setSoTimeout(8000);
        sockets.get(0).getInputStream().readAllBytes();
    }

    private String ask(HostAndPort port, String request) throws IOException {
        Socket socket = connect(port);
        socket.getOutputStream().write((request + "\r\n\r\n").getBytes(UTF_8));
        return new String(socket.getInputStream().readAllBytes(), UTF_8);
    }

    private Socket connect(HostAndPort port) throws IOException {
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), port.getPort());
        sockets.add(socket);
        return socket;
    }

    private HealthGrpc.HealthBlockingStub health() {
        return HealthGrpc.newBlockingStub(anonymous.call(() -> anonymous.dialGrpc(grpc)));
    }

    private static Host withToken(String name) {
        return new LiveHost(
                name,
                InetAddress.getLoopbackAddress(),
                Set.of(LiveHost.Feature.INTROSPECTION),
                new Security(new Credentials(Token.of("word"), null, null), null));
    }
}
