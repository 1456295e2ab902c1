package io.verbsim.testkit.capture;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.common.base.Splitter;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Wireshark's reading of a capture. Without tshark the test is skipped, except in CI, where it fails. */
public final class Tshark {
    private Tshark() {}

    /** For each frame that passes the display filter, the fields with a tab between them. */
    public static List<String> fields(Path capture, String filter, String... fields) throws Exception {
        List<String> arguments = new ArrayList<>(List.of("-Y", filter, "-T", "fields"));
        for (String field : fields) {
            Collections.addAll(arguments, "-e", field);
        }
        return run(capture, arguments).lines().map(String::strip).toList();
    }

    /** All that it can say of every frame. */
    public static String details(Path capture) throws Exception {
        return run(capture, List.of("-V"));
    }

    private static String run(Path capture, List<String> arguments) throws IOException, InterruptedException {
        boolean installed = Splitter.on(File.pathSeparator)
                .splitToStream(System.getenv("PATH"))
                .anyMatch(place -> Files.isExecutable(Path.of(place, "tshark")));
        assumeTrue(installed || "true".equals(System.getenv("CI")), "tshark is not installed");
        List<String> command = new ArrayList<>(List.of("tshark", "-n", "-r", capture.toString()));
        // Wireshark would guess that short sends are RPC.
        Collections.addAll(command, "--disable-protocol", "rpcordma");
        Collections.addAll(command, "-o", "tcp.check_checksum:TRUE", "-o", "ip.check_checksum:TRUE");
        command.addAll(arguments);
        Path errors = capture.resolveSibling("tshark.err");
        Process tshark =
                new ProcessBuilder(command).redirectError(errors.toFile()).start();
        String output = new String(tshark.getInputStream().readAllBytes(), UTF_8);
        assertThat(tshark.waitFor()).as(Files.readString(errors)).isZero();
        return output;
    }
}
