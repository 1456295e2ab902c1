package io.verbsim.runtime.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.net.HostAndPort;
import io.grpc.Status;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.health.v1.HealthGrpc;
import io.verbsim.internal.Hello;
import io.verbsim.internal.JoinRequest;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.runtime.link.Link;
import io.verbsim.v1.IncidentKind;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.EnumSet;
import java.util.List;
import java.util.function.Supplier;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class LiveHostTest {
    private static final Logger GRPC_STREAM_LOG = Logger.getLogger("io.grpc.netty.NettyServerStream");

    private final Host host =
            new LiveHost("full", InetAddress.getLoopbackAddress(), EnumSet.allOf(LiveHost.Feature.class));
    private final Host client = LiveHost.onLoopback("client");

    @AfterEach
    void closeHosts() {
        client.close();
        host.close();
    }

    @Test
    void probesAndHealthFollowReadiness() throws IOException {
        HostAndPort http = host.serveHttp(0);
        HostAndPort grpc = host.serveGrpc(0, List.of());
        HealthGrpc.HealthBlockingStub health = HealthGrpc.newBlockingStub(client.call(() -> client.dialGrpc(grpc)));
        Supplier<ServingStatus> status =
                () -> health.check(HealthCheckRequest.getDefaultInstance()).getStatus();

        assertThat(ask(http, "GET /healthz HTTP/1.1")).startsWith("HTTP/1.1 200");
        assertThat(ask(http, "GET /readyz HTTP/1.1")).startsWith("HTTP/1.1 503");
        assertThat(status.get()).isEqualTo(ServingStatus.NOT_SERVING);
        host.ready(true);
        assertThat(ask(http, "GET /readyz?verbose HTTP/1.1")).startsWith("HTTP/1.1 200");
        assertThat(status.get()).isEqualTo(ServingStatus.SERVING);
    }

    @Test
    void metricsHaveIncidentsAndTheJvm() throws IOException {
        host.run(() ->
                new Journal("a", host.scheduler(), host.meters(), 8).count(IncidentKind.INCIDENT_KIND_DROP, "WHY"));

        assertThat(ask(host.serveHttp(0), "GET /metrics HTTP/1.1"))
                .contains(
                        "verbsim_incidents_total{code=\"WHY\",kind=\"drop\",verbsim_node=\"a\"} 1",
                        "verbsim_jvm_memory_used_bytes");
    }

    @ParameterizedTest
    @CsvSource({"GET /other HTTP/1.1, 404", "GET /%zz HTTP/1.1, 404", "POST /healthz HTTP/1.1, 405", "nonsense, 400"})
    void otherRequestsGetTheirError(String line, int status) throws IOException {
        assertThat(ask(host.serveHttp(0), line)).startsWith("HTTP/1.1 " + status);
    }

    @Test
    void connectionWithoutTicketOnTheLinkPortIsClosedAndOtherLinksCarryOn() throws IOException {
        Recorder far = new Recorder(1);
        Recorder near = new Recorder(0);
        HostAndPort links = host.serveLinks(0, far);
        client.run(() -> client.dialLink(links, Recorder.TICKET, near));
        Link link = near.link.join();

        assertThat(ask(links, "GET / HTTP/1.1")).isEmpty();

        client.run(() -> Recorder.send(link, Recorder.TICKET));
        assertThat(far.expected.join()).containsExactly(Recorder.TICKET);
    }

    @Test
    void messageWellAboveFourMebibytesIsRefused() {
        GRPC_STREAM_LOG.setLevel(Level.SEVERE);
        HostAndPort address = host.serveGrpc(0, List.of(new Echo().bindService()));
        JoinRequest huge = JoinRequest.newBuilder()
                .setHello(Hello.newBuilder().setName("x".repeat(5 << 20)))
                .build();

        Echo.Call call = client.call(() -> new Echo.Call(client.dialGrpc(address), huge));

        assertThat(call.ended.join().getCode()).isEqualTo(Status.Code.RESOURCE_EXHAUSTED);
    }

    @Test
    void servingFromTheHostsOwnThreadFailsInsteadOfHanging() {
        assertThatThrownBy(() -> host.run(() -> host.serveGrpc(0, List.of())))
                .isInstanceOf(IllegalStateException.class);
    }

    private static String ask(HostAndPort address, String requestLine) throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), address.getPort())) {
            socket.getOutputStream().write((requestLine + "\r\n\r\n").getBytes(StandardCharsets.US_ASCII));
            return new String(socket.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        }
    }
}
