package io.verbsim.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.sdk.LinkLayer;
import io.verbsim.testkit.TestCluster;
import io.verbsim.testkit.WithCluster;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runs each example as a process of its own. */
@WithCluster(nodes = 3)
@Tag("slow")
final class ExamplesTest {
    private final List<Process> processes = new ArrayList<>();
    private TestCluster cluster;

    @BeforeEach
    void useCluster(TestCluster cluster) {
        this.cluster = cluster;
    }

    @AfterEach
    void stopProcesses() {
        processes.forEach(Process::destroyForcibly);
    }

    @Test
    void fetchAddReachesTheCounter() throws Exception {
        assertThat(output(start(FetchAdd.class))).containsExactly("42");
    }

    @Test
    void pingPongMeetsAcrossTwoProcesses() throws Exception {
        Process server = start(PingPong.class, "server");
        assertThat(server.inputReader().readLine()).isEqualTo("Listening on node-a port 7174");

        assertThat(output(start(PingPong.class, "client")))
                .containsExactly("Received pong 1", "Received pong 2", "Received pong 3");
        assertThat(output(server))
                .containsExactly(
                        "Accepted " + cluster.open("node-b").port().ip(),
                        "Received ping 1",
                        "Received ping 2",
                        "Received ping 3",
                        "The client has disconnected");
    }

    @Test
    void multicastReachesBothMembersAndTheyAnswer() throws Exception {
        assertThat(output(start(Multicast.class)))
                .containsExactly(
                        "node-b received: who is there?",
                        "node-a received: node-b is here",
                        "node-c received: who is there?",
                        "node-a received: node-c is here");
    }

    @Test
    @WithCluster(nodes = 3, linkLayer = LinkLayer.INFINIBAND)
    void multicastWorksOnInfiniBandToo() throws Exception {
        multicastReachesBothMembersAndTheyAnswer();
    }

    @Test
    void remoteLockLosesNoUpdate() throws Exception {
        assertThat(output(start(RemoteLock.class))).containsExactly("total 50, version 50, owner 0");
    }

    @Test
    void storageReadsBackWhatItWroteUnderANewKeyEachTime() throws Exception {
        assertThat(String.join("\n", output(start(Storage.class)))).matches("""
                target: stored block 3 by RDMA_READ with key (0x\\p{XDigit}+)
                initiator: the response invalidated key \\1
                target: returned block 3 by RDMA_WRITE with key (?!\\1)(0x\\p{XDigit}+)
                initiator: the response invalidated key \\2
                initiator: page 0 holds 'first page', page 7 holds 'second page'\
                """);
    }

    private Process start(Class<?> example, String... arguments) throws IOException {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        ProcessBuilder builder = new ProcessBuilder(
                java, "-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path"), example.getName());
        Collections.addAll(builder.command(), arguments);
        builder.environment().put("VERBSIM_FABRIC", cluster.address());
        Process process = builder.start();
        processes.add(process);
        return process;
    }

    private static List<String> output(Process process) throws InterruptedException {
        int status = process.waitFor();
        assertThat(status)
                .as(process.errorReader().lines().collect(Collectors.joining("\n")))
                .isZero();
        return process.inputReader().lines().toList();
    }
}
