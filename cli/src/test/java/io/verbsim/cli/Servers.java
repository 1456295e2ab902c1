package io.verbsim.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.net.HostAndPort;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.verbsim.internal.security.Credentials;
import io.verbsim.internal.security.Token;
import io.verbsim.sdk.Cluster;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A fabric and its agents as processes with small heaps, under a token. A test knows each by its name. */
final class Servers implements AfterEachCallback {
    static final String FABRIC = "fabric";
    static final String TOKEN = "s3cret-of-the-cluster";

    private final Processes processes = new Processes();
    private final Map<String, Running> running = new HashMap<>();
    private final Map<String, Map<String, String>> addresses = new HashMap<>();
    private final List<ManagedChannel> channels = new ArrayList<>();
    private final List<Cluster> clients = new ArrayList<>();
    private String heap = "64m";
    private String directMemory = "2g";
    private int port;

    /** For the servers that are started from now on. */
    Servers heap(String size) {
        heap = size;
        return this;
    }

    Servers directMemory(String size) {
        directMemory = size;
        return this;
    }

    /** A channel for calls that the SDK would not make. */
    ManagedChannel channel(String server) {
        ManagedChannel channel = Grpc.newChannelBuilder(address(server, "grpc"), InsecureChannelCredentials.create())
                .intercept(new Credentials(Token.of(TOKEN), null, null))
                .build();
        channels.add(channel);
        return channel;
    }

    void start(String... agents) throws IOException, InterruptedException {
        processes.require("ps", "-p", Long.toString(ProcessHandle.current().pid()));
        startFabric();
        for (String name : agents) {
            launchAgent(name);
        }
        for (String name : agents) {
            awaitReady(name);
        }
    }

    /** A second one takes the port of the first. */
    void startFabric() throws IOException, InterruptedException {
        launch(FABRIC, "fabric --link-port 0 --http-port 0 --port " + port);
        awaitReady(FABRIC);
        port = HostAndPort.fromString(address(FABRIC, "grpc")).getPort();
    }

    void launchAgent(String name) throws IOException {
        launch(name, "agent --port 0 --http-port 0 --name " + name);
    }

    void launch(String name, String arguments) throws IOException {
        List<String> command = new ArrayList<>(Processes.verbsim(arguments));
        command.addAll(
                1, List.of("-Xmx" + heap, "-XX:MaxDirectMemorySize=" + directMemory, "-XX:+ExitOnOutOfMemoryError"));
        Map<String, String> environment = new HashMap<>(Map.of("VERBSIM_TOKEN", TOKEN));
        if (port != 0) {
            environment.put("VERBSIM_FABRIC", address(FABRIC, "grpc"));
        }
        running.put(name, processes.start(environment, command));
    }

    void awaitReady(String name) throws InterruptedException {
        addresses.put(name, process(name).awaitReady());
    }

    Running process(String name) {
        return Objects.requireNonNull(running.get(name));
    }

    String address(String name, String kind) {
        return Objects.requireNonNull(
                Objects.requireNonNull(addresses.get(name)).get(kind));
    }

    Cluster connect(boolean direct) {
        Cluster client = Cluster.builder(address(FABRIC, "grpc"))
                .token(TOKEN)
                .plaintext()
                .direct(direct)
                .connect();
        clients.add(client);
        return client;
    }

    void kill(String name) throws InterruptedException {
        process(name).handle().destroyForcibly();
        process(name).finish();
    }

    void signal(String signal, String name) throws IOException, InterruptedException {
        run("sh", "-c", "kill -" + signal + " " + process(name).handle().pid());
    }

    long residentMebibytes(String name) throws IOException, InterruptedException {
        String pid = Long.toString(process(name).handle().pid());
        return Long.parseLong(run("ps", "-o", "rss=", "-p", pid).strip()) >> 10;
    }

    /** The sum of the series that start with the text. */
    double metric(String name, String start) throws IOException {
        try (InputStream body = URI.create("http://" + address(name, "http") + "/metrics")
                .toURL()
                .openConnection(Proxy.NO_PROXY)
                .getInputStream()) {
            List<String> series = new String(body.readAllBytes(), UTF_8)
                    .lines()
                    .filter(line -> line.startsWith(start))
                    .toList();
            assertThat(series).as(start).isNotEmpty();
            return series.stream()
                    .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
                    .sum();
        }
    }

    /** The test's timeout ends a wait that is in vain. */
    static void until(Callable<Boolean> condition) throws Exception {
        while (!condition.call()) {
            Thread.sleep(20);
        }
    }

    private String run(String... command) throws IOException, InterruptedException {
        return processes.start(List.of(command)).finish().succeeded();
    }

    @Override
    public void afterEach(ExtensionContext context) {
        processes.afterEach(context);
        clients.forEach(Cluster::close);
        channels.forEach(ManagedChannel::shutdownNow);
    }
}
