package io.verbsim.cli.flows;

import com.google.common.io.Closer;
import io.verbsim.cli.options.Converters;
import io.verbsim.cli.output.Json;
import io.verbsim.fabric.capture.FileCapture;
import io.verbsim.fabric.membership.Directory;
import io.verbsim.fabric.topology.FabricFile;
import io.verbsim.runtime.link.Link;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(name = "flows", description = "Run a list or a pattern of flows in virtual time, and show how long they took.")
public final class FlowsCommand implements Callable<Integer> {
    private static final long PROGRESS_EVERY_NS = TimeUnit.SECONDS.toNanos(5);
    private static final int USUAL_HOSTS = 9;
    private static final long USUAL_BYTES = 10_000_000;

    static final class HostCount extends Converters.Range {
        HostCount() {
            super("a number of hosts", 2, Directory.MAX_NODES);
        }
    }

    static final class SnapLength extends Converters.Range {
        SnapLength() {
            super("a length", 1, Link.MAX_FRAME_LENGTH);
        }
    }

    static final class Size implements ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            return Converters.bytes(text, 1, Flow.MAX_BYTES, "a size of up to 1TiB, such as 4096 or 10MB");
        }
    }

    @Spec
    CommandSpec spec;

    @Parameters(
            arity = "0..1",
            paramLabel = "FLOWS",
            description = "A flow file of HPCC, or a CSV file with a header such as from,to,bytes,start_us.")
    @Nullable
    Path file;

    @Mixin
    FabricOptions fabric;

    @Option(
            names = "--pattern",
            paramLabel = "NAME",
            converter = Shape.Converter.class,
            description = "In place of a file: incast, permutation, all-to-all or ring-allreduce.")
    @Nullable
    Shape pattern;

    @Option(
            names = "--hosts",
            paramLabel = "N",
            converter = HostCount.class,
            description = "How many hosts take part in the pattern. By default all, or with no --config 9.")
    @Nullable
    Integer hostCount;

    @Option(
            names = "--size",
            paramLabel = "SIZE",
            converter = Size.class,
            description =
                    "The bytes of each flow of the pattern, or of the whole vector of an allreduce. By default 10MB.")
    @Nullable
    Long size;

    @Option(
            names = "--seed",
            paramLabel = "N",
            defaultValue = "1",
            description = "Chooses paths, ECN marks, losses and the permutation.")
    long seed;

    @Option(
            names = "--patience",
            paramLabel = "TIME",
            defaultValue = "1s",
            converter = Converters.Time.class,
            description = "Give up once no packet has arrived for this long in virtual time.")
    Duration patience;

    @Option(
            names = "--out",
            paramLabel = "DIR",
            description = "Write report.html, fct.txt, links.csv, rates.csv and result.json there.")
    @Nullable
    Path out;

    @Option(
            names = "--interval",
            paramLabel = "TIME",
            converter = Converters.Time.class,
            description = "The time between the samples of --out. By default there are a thousand or so.")
    @Nullable
    Duration interval;

    @Option(names = "--capture", paramLabel = "FILE", description = "Write all frames as pcapng.")
    @Nullable
    Path capture;

    @Option(
            names = "--snap-length",
            paramLabel = "BYTES",
            converter = SnapLength.class,
            description = "Capture only so much of each frame.")
    int snapLength = Link.MAX_FRAME_LENGTH;

    @Option(names = "--json", description = "Print JSON, with every flow.")
    boolean json;

    private long nextProgressNs = System.nanoTime() + PROGRESS_EVERY_NS;

    @Override
    public Integer call() throws IOException {
        require((file == null) != (pattern == null), "Give either a file of flows or --pattern");
        require(file == null || fabric.config.file != null, "A file of flows needs its topology, with --config");
        require(file == null || (hostCount == null && size == null), "--hosts and --size belong to --pattern");
        require(interval == null || (out != null && !interval.isZero()), "--interval needs --out, and a time above 0");
        FabricFile shaped = fabric.read(Objects.requireNonNullElse(hostCount, USUAL_HOSTS));
        Hosts hosts = new Hosts(shaped.topology());
        Workload workload = file != null
                ? FlowFile.read(
                        file, hosts, clause -> spec.commandLine().getErr().println("verbsim: " + file + ": " + clause))
                : make(
                        Objects.requireNonNull(pattern),
                        shaped.topology().hosts().size());
        FlowsReport report;
        try {
            Testbed bed = new Testbed(shaped, seed, capture != null);
            report = simulate(bed, workload);
            if (out != null) {
                FlowsPage.write(out, shaped, bed, report);
                report.writeFct(out.resolve("fct.txt"), workload.flows(), hosts);
                try (PrintWriter result = new PrintWriter(Files.newBufferedWriter(out.resolve("result.json")))) {
                    Json.print(report, result);
                }
            }
        } catch (FileSystemException e) {
            throw new IOException(
                    "cannot write " + e.getFile() + ": "
                            + (e instanceof FileAlreadyExistsException
                                    ? "it is no directory"
                                    : e instanceof NoSuchFileException
                                            ? "there is no such directory"
                                            : Objects.requireNonNullElse(e.getReason(), "permission denied")),
                    e);
        }
        if (json) {
            Json.print(report, spec.commandLine().getOut());
        } else {
            report.print(spec.commandLine().getOut());
        }
        return report.finished() == workload.flows().size() ? ExitCode.OK : ExitCode.SOFTWARE;
    }

    private Workload make(Shape shape, int available) {
        int hosts = Objects.requireNonNullElse(hostCount, available);
        require(
                hosts >= 2 && hosts <= available,
                "The pattern needs " + Math.max(2, hosts) + " hosts, but the fabric has " + available);
        require(
                shape.count(hosts) <= Flow.MAX_FLOWS,
                "The pattern makes " + shape.count(hosts) + " flows, but a run may have at most " + Flow.MAX_FLOWS
                        + "; take fewer --hosts");
        return shape.make(hosts, Objects.requireNonNullElse(size, USUAL_BYTES), seed);
    }

    private FlowsReport simulate(Testbed bed, Workload workload) throws IOException {
        Simulation simulation = new Simulation(bed, workload);
        try (Closer files = Closer.create()) {
            if (out != null) {
                files.register(new Sampler(Files.createDirectories(out), bed, simulation, workload.flows(), interval));
            }
            if (capture != null) {
                FileCapture frames = new FileCapture(
                        files.register(new BufferedOutputStream(Files.newOutputStream(capture))), snapLength);
                bed.network.addObserver(frames);
                files.register(() -> frames.finish(bed.clock.nowNs()));
            }
            simulation.run(patience.toNanos(), () -> showProgress(bed, simulation));
        }
        return FlowsReport.of(bed, simulation, workload.flows(), seed);
    }

    private void showProgress(Testbed bed, Simulation simulation) {
        if (System.nanoTime() - nextProgressNs > 0) {
            nextProgressNs = System.nanoTime() + PROGRESS_EVERY_NS;
            spec.commandLine()
                    .getErr()
                    .printf(
                            Locale.ROOT,
                            "verbsim: at %.6f s, %d of %d flows have ended and %d are under way%n",
                            (double) bed.clock.nowNs() / 1e9,
                            simulation.ended,
                            simulation.fctNs.length,
                            simulation.underWay.size());
        }
    }

    private void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new ParameterException(spec.commandLine(), otherwise);
        }
    }
}
