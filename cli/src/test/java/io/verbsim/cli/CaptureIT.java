package io.verbsim.cli;

import static io.verbsim.cli.Processes.verbsim;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.sdk.Context;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.RemoteAddress;
import io.verbsim.sdk.SendRequest;
import io.verbsim.testkit.TestCluster;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
final class CaptureIT {
    private static final int SECTION = 0x0a0d0d0a;
    private static final int INTERFACE = 1;
    private static final int STATISTICS = 5;
    private static final int PACKET = 6;

    @RegisterExtension
    final Processes processes = new Processes();

    private final TestCluster cluster = TestCluster.builder().start();
    private final String capture = "capture --fabric " + cluster.address();

    @TempDir
    Path directory;

    @AfterEach
    void stop() {
        cluster.close();
    }

    @Test
    void signalEndsTheFileAndPrintsTheSummary() throws Exception {
        Path file = directory.resolve("a.pcapng");
        Running running = startWithErrorsAsOutput("exec \"$@\" 2>&1", " --link node-a:switch -s 64 -w " + file);
        write();
        Outcome outcome = running.terminate();

        assertThat(outcome.succeeded().lines())
                .containsExactly(
                        "capturing to " + file, "2 frames captured, 0 of them dropped by the fabric; 0 missed");
        assertThat(blocks(file)).containsExactly(SECTION, INTERFACE, PACKET, INTERFACE, PACKET, STATISTICS, STATISTICS);
    }

    @Test
    void standardOutputCarriesOnlyTheFile() throws Exception {
        Path file = directory.resolve("out.pcapng");
        Running running = startWithErrorsAsOutput("exec \"$@\" 2>&1 >'" + file + "'", " --node node-b -c 1 -w -");
        write();

        assertThat(running.finish().succeeded()).contains("1 frame captured");
        assertThat(blocks(file)).containsExactly(SECTION, INTERFACE, PACKET, STATISTICS);
    }

    @Test
    void closedPipeIsAnOrderlyEnd() throws Exception {
        Running running = startWithErrorsAsOutput(
                "exec 3>&1; { \"$@\" 2>&3; echo \"status $?\" >&3; } | head -c 100 >/dev/null", " -w -");
        // The first frames let head end, and only a later one shows that it has.
        while (running.handle().isAlive()) {
            write();
            cluster.sleep(Duration.ofMillis(50));
        }

        assertThat(running.finish().succeeded()).endsWith("; 0 missed\nstatus 0\n");
    }

    @Test
    void durationEndsACaptureThatSeesNothing() throws IOException {
        Path file = directory.resolve("empty.pcapng");
        Outcome outcome = Outcome.of(Map.of("VERBSIM_LINK", "ib"), capture + " --duration 1ms -w " + file);

        assertThat(outcome.status()).as(outcome.err()).isZero();
        assertThat(blocks(file)).containsExactly(SECTION, INTERFACE);
    }

    @Test
    void unknownNameOrUnwritableFileIsOneSentence() {
        Path file = directory.resolve("never.pcapng");

        assertThat(Outcome.of(capture + " --node node-a,node-z -w " + file).failedWith(1))
                .contains("no node or switch 'node-z'");
        assertThat(file).doesNotExist();
        assertThat(Outcome.of(capture + " -w " + directory).failedWith(1))
                .startsWith("verbsim capture: Cannot write the capture: " + directory);
        assertThat(Outcome.of(capture).failedWith(2)).contains("--write");
    }

    /** Runs the command as "$@" of the script, and waits until it is capturing. */
    private Running startWithErrorsAsOutput(String script, String flags) throws Exception {
        List<String> command = new ArrayList<>(List.of("sh", "-c", script, "sh"));
        command.addAll(verbsim(capture + flags));
        Running running = processes.start(command);
        running.awaitLine("capturing to ");
        return running;
    }

    /** An empty write and its acknowledgement. */
    private void write() {
        try (Context a = cluster.open("node-a");
                Context b = cluster.open("node-b")) {
            QueuePair qp = a.allocPd().createQp(QueuePair.Type.RC, a.createCq(8));
            QueuePair.connect(qp, b.allocPd().createQp(QueuePair.Type.RC, b.createCq(8)));
            qp.post(SendRequest.write(List.of(), new RemoteAddress(0, 0)));
            assertThat(qp.sendCq().await(Duration.ofSeconds(20)).ok()).isTrue();
        }
    }

    private static List<Integer> blocks(Path file) throws IOException {
        ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(file)).order(ByteOrder.LITTLE_ENDIAN);
        List<Integer> types = new ArrayList<>();
        for (int at = 0; at != bytes.limit(); at += bytes.getInt(at + Integer.BYTES)) {
            types.add(bytes.getInt(at));
        }
        return types;
    }
}
