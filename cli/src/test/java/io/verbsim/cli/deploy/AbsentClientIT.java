package io.verbsim.cli.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.cli.Processes;
import io.verbsim.cli.Running;
import io.verbsim.sdk.Buffer;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.FaultSpec;
import io.verbsim.sdk.VerbsimException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** A client on a machine of its own stops answering, because it is paused or because its machine has gone. */
@Tag("slow")
final class AbsentClientIT {
    /** Longer than any keep-alive of gRPC's would allow. */
    private static final Duration PAUSE = Duration.ofSeconds(25);

    @RegisterExtension
    final Processes processes = new Processes();

    private Network.Host server;
    private Network.Host machine;
    private Running client;

    /** Holds a buffer and a fault, and says what has become of them when it is given a line. */
    public static void main(String[] address) throws IOException {
        try (Cluster cluster = Cluster.builder(address[0]).token("secret").connect()) {
            Buffer buffer = cluster.open("node-a").allocate(8);
            buffer.writeLong(0, 42);
            cluster.faults().add(FaultSpec.drop());
            System.out.println("holding");
            System.in.read();
            System.out.println("result " + buffer.readLong(0) + " "
                    + cluster.faults().list().size());
        } catch (VerbsimException e) {
            System.out.println("result " + e.getMessage());
        }
    }

    @BeforeEach
    void start(@TempDir Path directory) throws Exception {
        Network network = new Network(processes, directory);
        server = network.attach();
        machine = network.attach();
        processes
                .start(server.command(Processes.verbsim("up --token secret --client-timeout 3s --bind " + server.ip())))
                .awaitReady();
        client = processes.start(machine.command(List.of(
                Processes.JAVA,
                "-cp",
                System.getProperty("java.class.path"),
                getClass().getName(),
                server.ip() + ":7470")));
        client.awaitLine("holding");
    }

    @Test
    void pausedClientKeepsItsContextsAndFaults() throws Exception {
        run(machine, "kill -STOP " + client.handle().pid());
        Thread.sleep(PAUSE.toMillis());
        run(machine, "kill -CONT " + client.handle().pid());

        client.say("");
        assertThat(client.awaitLine("result")).isEqualTo("result 42 1");
    }

    @Test
    void clientWhoseMachineVanishesIsFreedAndToldWhy() throws Exception {
        run(machine, "ip link set eth0 down");
        while (!ask("explain").contains("stopped answering")) {
            Thread.sleep(200);
        }
        assertThat(ask("fault list")).doesNotContain("drop");
        run(machine, "ip link set eth0 up");

        client.say("");
        assertThat(client.awaitLine("result")).contains("stopped answering", "--client-timeout is 3 s");
    }

    private String ask(String command) throws Exception {
        return processes
                .start(server.command(Processes.verbsim(command + " --token secret --fabric " + server.ip() + ":7470")))
                .finish()
                .out();
    }

    private void run(Network.Host host, String script) throws Exception {
        processes.start(host.command(List.of("sh", "-ec", script))).finish().succeeded();
    }
}
