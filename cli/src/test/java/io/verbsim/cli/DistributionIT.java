package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Unpacks the archive away from the checkout, under a path with spaces. */
@DisabledOnOs(OS.WINDOWS)
@Tag("slow")
final class DistributionIT {
    private static final String VERSION = System.getProperty("verbsim.version");

    @RegisterExtension
    final Processes processes = new Processes();

    @TempDir
    Path home;

    private Path unpacked;

    @BeforeEach
    void unpack() throws Exception {
        Path tools = Files.createDirectory(home.resolve("my own tools"));
        processes
                .start(List.of("tar", "-xzf", "target/verbsim-" + VERSION + ".tar.gz", "-C", tools.toString()))
                .finish()
                .succeeded();
        unpacked = tools.resolve("verbsim-" + VERSION);
    }

    @Test
    void runsTheDemoAcrossSixProcessesWhateverTheVariablesSay() throws Exception {
        Path capture = home.resolve("demo.pcapng");
        Running demo = start(unpacked.resolve("bin/verbsim"), "demo", "--capture=" + capture);
        List<ProcessHandle> servers = DemoIT.servers(demo);

        assertThat(demo.finish().succeeded())
                .contains("ok  the counter is 20,000", "ok  no update was lost", "All results were right")
                .containsPattern("failed with REM_ACCESS_ERR: node-b .* invalidated")
                .containsPattern("QP_REQ_ERR on node-e .* node-d .* invalidated")
                .containsPattern("demo.pcapng: [0-9]{5,} frames captured.* 0 missed");
        assertThat(Files.size(capture)).as("20,000 requests of 86 bytes").isGreaterThan(20_000 * 86);
        assertThat(servers).noneMatch(ProcessHandle::isAlive);
    }

    @Test
    void tellsItsVersionThroughASymbolicLink() throws Exception {
        Path link = Files.createSymbolicLink(home.resolve("link"), home.relativize(unpacked.resolve("bin/verbsim")));

        assertThat(start(link, "--version").finish().succeeded()).isEqualTo("verbsim " + VERSION + "\n");
    }

    @Test
    void hasTheLauncherWhereTheManualCallsIt() throws Exception {
        assertThat(start(unpacked.resolve("verbsim"), "--version").finish().succeeded())
                .isEqualTo("verbsim " + VERSION + "\n");
    }

    @Test
    void holdsThePublicProtosAndTheManual() {
        assertThat(unpacked.resolve("proto/src/main/proto/verbsim/v1/verbs.proto"))
                .isNotEmptyFile();
        assertThat(unpacked.resolve("proto/src/main/proto/verbsim/internal")).doesNotExist();
        assertThat(unpacked.resolve("docs/commands.md")).isNotEmptyFile();
        assertThat(unpacked.resolve("examples/fetch-add.sh")).isExecutable();
    }

    private Running start(Path launcher, String... arguments) throws Exception {
        return processes.start(
                Map.of("JAVA_HOME", System.getProperty("java.home"), "VERBSIM_VLAN", "none"),
                Lists.asList(launcher.toString(), arguments));
    }
}
