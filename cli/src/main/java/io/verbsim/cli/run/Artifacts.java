package io.verbsim.cli.run;

import com.google.common.net.HostAndPort;
import io.verbsim.cli.output.Json;
import io.verbsim.cli.ui.Report;
import io.verbsim.sdk.Capture;
import io.verbsim.sdk.CaptureOptions;
import io.verbsim.sdk.Cluster;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What {@code --out} keeps, beside the logs. With no directory it keeps nothing. */
final class Artifacts {
    /** The headers of every frame are kept, and the whole of a connection manager's message. */
    private static final int SNAP_LENGTH = 384;

    private static final int MAX_FRAMES = 1_000_000;

    private final @Nullable Path directory;
    private @Nullable Capture capture;
    private @Nullable Report report;

    Artifacts(@Nullable Path directory) throws IOException {
        try {
            this.directory = directory == null ? null : Files.createDirectories(directory);
        } catch (IOException e) {
            throw new IOException("cannot make the directory " + directory + " for --out", e);
        }
    }

    void capture(Supplier<Cluster> cluster) {
        if (directory != null) {
            capture = cluster.get()
                    .captures()
                    .start(
                            directory.resolve("capture.pcapng"),
                            CaptureOptions.defaults().snapLength(SNAP_LENGTH).count(MAX_FRAMES));
        }
    }

    /** Takes the report's views of the cluster as it is now, with the findings since that time. */
    void look(HostAndPort fabric, Instant since) {
        if (directory != null) {
            report = Report.of(fabric, since);
        }
    }

    /** Writes the report of the latest look, with the outcome that the command prints as JSON. */
    void report(String command, Object outcome) throws IOException {
        if (directory != null && report != null) {
            report.write(directory, command, outcome);
        }
    }

    /** Says what was captured. */
    Optional<String> endCapture() {
        return Optional.ofNullable(capture)
                .map(running -> directory + " has " + Report.FILE + ", the logs, the explanation and a capture: "
                        + running.stop());
    }

    void keep(Result result) throws IOException {
        if (directory != null) {
            Files.write(directory.resolve("explanation.txt"), result.sentences().toList());
            try (PrintWriter file = new PrintWriter(Files.newBufferedWriter(directory.resolve("result.json")))) {
                Json.print(result, file);
            }
        }
    }
}
