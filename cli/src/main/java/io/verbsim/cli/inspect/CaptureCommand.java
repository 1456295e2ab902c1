package io.verbsim.cli.inspect;

import io.verbsim.cli.options.ClientOptions;
import io.verbsim.cli.options.Converters;
import io.verbsim.cli.process.StopSignal;
import io.verbsim.sdk.Capture;
import io.verbsim.sdk.CaptureOptions;
import io.verbsim.sdk.Cluster;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(name = "capture", description = "Record the fabric's frames as pcapng, until stopped.")
public final class CaptureCommand implements Runnable {
    private static final String STANDARD_OUTPUT = "-";

    @Spec
    CommandSpec spec;

    @Option(
            names = {"-w", "--write"},
            paramLabel = "FILE",
            required = true,
            description = "The file to write, or - for standard output, as for 'wireshark -k -i -'.")
    String file;

    @Option(names = "--node", paramLabel = "NODE", split = ",", description = "Only frames from or to these nodes.")
    List<String> nodes = new ArrayList<>();

    @Option(
            names = "--link",
            paramLabel = "LINK",
            split = ",",
            description = "Only frames on these links, such as node-a:switch, once for each that they cross.")
    List<String> links = new ArrayList<>();

    @Option(
            names = {"-c", "--count"},
            paramLabel = "COUNT",
            defaultValue = "0",
            converter = Converters.Count.class,
            description = "End after this many frames; 0 for no limit.")
    int count;

    @Option(
            names = "--duration",
            paramLabel = "TIME",
            defaultValue = "0",
            converter = Converters.Time.class,
            description = "End after this long; 0 for no limit.")
    Duration duration;

    @Option(
            names = {"-s", "--snap-length"},
            paramLabel = "BYTES",
            defaultValue = "0",
            converter = Converters.Count.class,
            description = "Keep only the first bytes of each frame; 0 keeps all.")
    int snapLength;

    @Mixin
    ClientOptions client;

    @Override
    public void run() {
        PrintWriter err = spec.commandLine().getErr();
        boolean piped = file.equals(STANDARD_OUTPUT);
        try (Cluster cluster = client.connect();
                Capture capture = piped
                        // System.out would hide that the reader has gone.
                        ? cluster.captures().start(new FileOutputStream(FileDescriptor.out), options())
                        : cluster.captures().start(Path.of(file), options());
                StopSignal signal = new StopSignal()) {
            err.println("capturing to " + (piped ? "standard output" : file));
            signal.precededBy(CompletableFuture.runAsync(() -> capture.await(ChronoUnit.FOREVER.getDuration())));
            err.println(capture.stop());
        }
    }

    private CaptureOptions options() {
        CaptureOptions options =
                CaptureOptions.defaults().nodes(nodes.toArray(String[]::new)).links(links.toArray(String[]::new));
        options = count == 0 ? options : options.count(count);
        options = snapLength == 0 ? options : options.snapLength(snapLength);
        return duration.isZero() ? options : options.duration(duration);
    }
}
