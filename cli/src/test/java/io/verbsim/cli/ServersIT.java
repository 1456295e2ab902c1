package io.verbsim.cli;

import static io.verbsim.cli.Processes.verbsim;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.Node;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.URI;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
final class ServersIT {
    private static final String FREE_PORTS = " --port 0 --link-port 0 --http-port 0";

    @RegisterExtension
    final Processes processes = new Processes();

    @Test
    void agentJoinsAFabricWithItsFlagsAndBothStopCleanly() throws Exception {
        Running fabric = processes.start(verbsim("fabric" + FREE_PORTS));
        Map<String, String> addresses = fabric.awaitReady();
        String agentCommand = "agent --name left --port 0 --http-port 0 --fabric " + addresses.get("grpc");
        Running agent = processes.start(
                Map.of("VERBSIM_VLAN", "9"), verbsim(agentCommand + " --memory 3MiB --context-memory 2MiB"));
        Map<String, String> agentAddresses = agent.awaitReady();

        assertThat(addresses).containsOnlyKeys("grpc", "link", "http");
        assertThat(get(addresses.get("http"), "/metrics")).contains("jvm_memory_used_bytes");
        assertThat(get(agentAddresses.get("http"), "/readyz")).isNotEmpty();
        assertThat(Outcome.of("nodes --fabric " + addresses.get("http")).failedWith(1))
                .endsWith("that port does not speak gRPC.");
        try (Cluster cluster = Cluster.connect(addresses.get("grpc"))) {
            Node node = cluster.nodes().get(0);
            assertThat(node.vlan()).isEqualTo(9);
            assertThat(node.agentAddress()).startsWith("127.0.0.1:").isEqualTo(agentAddresses.get("grpc"));
            Context context = cluster.open("left");
            context.allocate(2 << 20);
            assertThatThrownBy(() -> context.allocate(1)).hasMessageContaining("context's memory limit of 2097152");
            assertThatThrownBy(() -> cluster.open("left").allocate(2 << 20))
                    .hasMessageContaining("node's memory limit of 3145728");
        }
        assertThat(processes.start(verbsim(agentCommand)).finish().failedWith(1))
                .contains("a live node is already named left");

        for (Running server : List.of(agent, fabric)) {
            Outcome outcome = server.terminate();
            assertThat(outcome.status()).isZero();
            assertThat(outcome.out().lines()).hasSize(2);
            assertThat(outcome.err()).doesNotContain("Exception", "WARN");
        }
    }

    @Test
    void takenPortIsOneSentence() throws Exception {
        try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            Outcome outcome = processes
                    .start(verbsim("up --link-port 0 --http-port 0 --port " + taken.getLocalPort()))
                    .finish();

            assertThat(outcome.failedWith(1))
                    .startsWith("verbsim up: cannot listen on 127.0.0.1:" + taken.getLocalPort());
        }
    }

    @Test
    void upServesAnExampleRunFromItsSource() throws Exception {
        Running up = processes.start(verbsim("up --link ib" + FREE_PORTS));
        String address = up.awaitReady().get("grpc");
        Map<String, String> environment = Map.of("VERBSIM_FABRIC", address);

        Outcome example = processes
                .start(
                        environment,
                        List.of(
                                Processes.JAVA,
                                "-cp",
                                Processes.JAR,
                                "../examples/src/main/java/io/verbsim/examples/Storage.java"))
                .finish();

        assertThat(example.out()).as(example.err()).contains("page 0 holds 'first page'");
        assertThat(Outcome.of(environment, "nodes").succeeded().lines().skip(1))
                .hasSize(3)
                .allMatch(line -> line.contains("InfiniBand"));
        Outcome outcome = up.terminate();
        assertThat(outcome.status()).isZero();
        assertThat(outcome.err()).contains("verbsim nodes --fabric " + address);
    }

    @Test
    void grpcurlAloneDoesAFetchAdd() throws Exception {
        processes.require("grpcurl", "-version");
        String address =
                processes.start(verbsim("up" + FREE_PORTS)).awaitReady().get("grpc");

        Outcome script = processes
                .start(Map.of("VERBSIM_FABRIC", address), List.of("../examples/fetch-add.sh"))
                .finish();

        assertThat(script.succeeded().lines())
                .containsExactly("status: WC_STATUS_SUCCESS", "node-a fetched: 40", "node-b holds: 42");
    }

    private static String get(String address, String path) throws IOException {
        try (InputStream body = URI.create("http://" + address + path)
                .toURL()
                .openConnection(Proxy.NO_PROXY)
                .getInputStream()) {
            return new String(body.readAllBytes(), UTF_8);
        }
    }
}
