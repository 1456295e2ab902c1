package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** librdmacm gets the events that Linux gives, and explain says why. */
@Tag("slow")
final class ConnectingIT {
    @RegisterExtension
    static final RunRig RIG = new RunRig("rping", "udaddy", "cc");

    private static final String NODES = "--devices mlx4,mlx4 --time-limit 120s";

    private static String program;

    @BeforeAll
    static void compile() throws Exception {
        program = RIG.guest().compile("cc", "connecting", "-libverbs -lrdmacm");
    }

    @ParameterizedTest
    @ValueSource(strings = {"roce", "ib"})
    void privateDataOptionsAndMigrationWork(String link) throws Exception {
        assertThat(RIG.pair(NODES + " --link " + link, program + " accept", program + " connect node-a")
                        .passed()
                        .output())
                .contains(
                        "node-a | CONNECT_REQUEST 0 'hello'",
                        "node-b | ESTABLISHED 0 'welcome'",
                        "node-a | received 'a message'",
                        "node-a | DISCONNECTED 0",
                        "node-b | DISCONNECTED 0");
    }

    @Test
    void rejectCarriesPrivateData() throws Exception {
        RunRig.Report report = RIG.pair(NODES, program + " reject", program + " connect node-a");

        assertThat(report.output()).contains("REJECTED 28 'go away'");
        assertThat(report.failedWith("REJECTED_BY_APPLICATION")).contains("of connecting (pid ");
    }

    @Test
    void peerOfAKilledProcessIsDisconnected() throws Exception {
        assertThat(RIG.pair(NODES, program + " die; true", program + " wait node-a")
                        .passed()
                        .output())
                .contains("node-b | DISCONNECTED 0");
    }

    @ParameterizedTest
    @CsvSource({
        "CM_REQ, rping",
        "CM_REP, rping",
        "CM_RTU, rping",
        "CM_DREQ, rping",
        "CM_DREP, rping",
        "CM_SIDR_REQ, udaddy",
        "CM_SIDR_REP, udaddy"
    })
    void lostMessageIsRepeated(String message, String tool) throws Exception {
        boolean rping = tool.equals("rping");
        RunRig.Report report = RIG.run(
                NODES,
                "--fault",
                "drop --times 1 --opcode " + message,
                "--server",
                "node-a",
                rping ? "rping -s -C 10" : "udaddy",
                "--on",
                "node-b",
                rping ? "rping -c -a node-a -C 10 -V" : "udaddy -s node-a");

        assertThat(report.passed().output()).contains("fault drop-1 hit 1 of");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            node-a    | REJECTED 8      | nothing listens at 10.0.0.1:7174
            10.0.0.99 | ADDR_ERROR -110 | there is no node '10.0.0.99'
            192.0.2.1 | ADDR_ERROR -19  | 192.0.2.1 is not on the nodes' network
            """)
    void connectToNobodyFails(String host, String event, String why) throws Exception {
        RunRig.Report report = RIG.run(NODES, "--on", "node-b", program + " connect " + host);

        assertThat(report.output()).contains("node-b | " + event);
        assertThat(report.failedWith("PROGRAM_FAILED")).contains(why);
    }

    @ParameterizedTest
    @ValueSource(strings = {"node-a", "node-b"})
    void cutLinkFailsTheResolution(String node) throws Exception {
        RunRig.Report report = RIG.run(
                NODES,
                "--fault",
                "link-down --name cut --node " + node,
                "--server",
                "node-a",
                program + " accept",
                "--on",
                "node-b",
                program + " connect node-a");

        assertThat(report.output()).contains("node-b | ADDR_ERROR -110");
        assertThat(report.failedWith("HOST_DOWN")).contains("fault 'cut' holds link " + node + ":switch down");
    }

    @Test
    void requestThatNeverArrivesIsUnreachable() throws Exception {
        RunRig.Report report = RIG.run(
                NODES,
                "--fault",
                "partition --name wall --side node-a",
                "--server",
                "node-a",
                program + " accept",
                "--on",
                "node-b",
                program + " connect node-a");

        assertThat(report.output()).contains("node-b | UNREACHABLE -110");
        assertThat(report.failedWith("CONNECTION_TIMEOUT")).contains("'wall'");
    }

    @Test
    void sdkConnectsToAStockProgram() throws Exception {
        assertThat(RIG.pair(NODES, program + " accept", sdk("connect")).passed().output())
                .contains(
                        "node-a | CONNECT_REQUEST 0 'from Java'",
                        "node-a | received 'in Java'",
                        "node-b | answered welcome");
    }

    @Test
    void stockProgramConnectsToTheSdk() throws Exception {
        String both = sdk("accept") + " | { read -r listening; " + program + " connect node-a && cat; }";

        assertThat(RIG.run(NODES, "--on", "node-b", both).passed().output())
                .contains("ESTABLISHED 0 'from Java'", "asked hello", "received a message");
    }

    private static String sdk(String role) throws IOException {
        Path source = RIG.guest().home.resolve("SdkEnd.java");
        Files.copy(Path.of("src/test/java/io/verbsim/cli/SdkEnd.java"), source, StandardCopyOption.REPLACE_EXISTING);
        return Processes.JAVA + " -cp verbsim.jar " + source + " " + role;
    }
}
