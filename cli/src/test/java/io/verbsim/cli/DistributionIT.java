package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Unpacks the archive away from the checkout, under a path with spaces. */
@DisabledOnOs(OS.WINDOWS)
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
    void runsTheDemo() throws Exception {
        assertThat(run(unpacked.resolve("bin/verbsim"), "demo")).contains("All results were right");
    }

    @Test
    void tellsItsVersionThroughASymbolicLink() throws Exception {
        Path link = Files.createSymbolicLink(home.resolve("link"), home.relativize(unpacked.resolve("bin/verbsim")));

        assertThat(run(link, "--version")).isEqualTo("verbsim " + VERSION + "\n");
    }

    @Test
    void holdsThePublicProtosAndTheManual() {
        assertThat(unpacked.resolve("proto/src/main/proto/verbsim/v1/verbs.proto"))
                .isNotEmptyFile();
        assertThat(unpacked.resolve("proto/src/main/proto/verbsim/internal")).doesNotExist();
        assertThat(unpacked.resolve("docs/commands.md")).isNotEmptyFile();
        assertThat(unpacked.resolve("examples/fetch-add.sh")).isExecutable();
    }

    private String run(Path launcher, String argument) throws Exception {
        return processes
                .start(Map.of("JAVA_HOME", System.getProperty("java.home")), List.of(launcher.toString(), argument))
                .finish()
                .succeeded();
    }
}
