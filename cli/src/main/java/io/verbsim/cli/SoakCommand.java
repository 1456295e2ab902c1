package io.verbsim.cli;

import io.verbsim.cli.options.Converters;
import io.verbsim.cli.output.Json;
import io.verbsim.cli.output.Table;
import io.verbsim.cli.process.ChildServers;
import io.verbsim.cli.soak.History;
import io.verbsim.cli.soak.Report;
import io.verbsim.cli.soak.Soak;
import io.verbsim.cli.soak.Vitals;
import io.verbsim.runtime.incident.Histories;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.testkit.internal.LocalCluster;
import java.io.IOException;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(
        name = "soak",
        description = "Start a cluster, run lossy mixed traffic on it, and check every byte and that nothing leaks.")
final class SoakCommand implements Callable<Integer> {
    private static final List<String> DEVICES = List.of("mlx4", "hns", "cxgb3", "cxgb3");

    @Spec
    CommandSpec spec;

    @Option(
            names = "--duration",
            paramLabel = "TIME",
            defaultValue = "10m",
            converter = Converters.Time.class,
            description = "How long the traffic runs, from 1s to 1h.")
    Duration duration;

    @Option(
            names = "--rate",
            paramLabel = "COUNT",
            defaultValue = "500",
            converter = Converters.Rate.class,
            description = "The most work requests a second, over all nodes.")
    int rate;

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    @Override
    public Integer call() throws IOException {
        if (duration.toSeconds() < 1) {
            throw new ParameterException(spec.commandLine(), "--duration must be at least 1s");
        }
        Vitals.watchForLeaks();
        Report report;
        try (ChildServers servers = new ChildServers(Watched.class)) {
            try {
                report = start(servers).run(duration, spec.commandLine().getErr());
            } catch (IOException | RuntimeException e) {
                if (servers.interrupted()) {
                    return ExitCode.SOFTWARE;
                }
                throw e;
            }
        }
        if (json) {
            Json.print(report, spec.commandLine().getOut());
        } else {
            print(report, spec.commandLine().getOut());
        }
        return report.passed() ? ExitCode.OK : ExitCode.SOFTWARE;
    }

    private Soak start(ChildServers servers) throws IOException {
        List<ChildServers.Server> started = new ArrayList<>(List.of(servers.startFabric()));
        String fabric = started.get(0).awaitReady();
        for (int index = 0; index < DEVICES.size(); index++) {
            started.add(servers.startAgent(LocalCluster.nodeName(index), DEVICES.get(index), fabric));
        }
        List<Soak.Subject> subjects = started.stream()
                .map(server -> new Soak.Subject(server.name(), server.http(), () -> Vitals.parse(server.ask())))
                .toList();
        spec.commandLine().getErr().println("Soaking " + DEVICES.size() + " nodes, whose fabric is at " + fabric);
        return new Soak(fabric, subjects, rate);
    }

    private static void print(Report report, PrintWriter out) {
        out.printf(
                "%,d requests from %,d clients in %.0f s; the fabric dropped %,d of %,d frames%n",
                report.requests(), report.clients(), report.seconds(), report.droppedFrames(), report.frames());
        out.printf(
                "%,d bytes checked, %,d wrong; %,d objects leaked%n%n",
                report.checkedBytes(), report.wrongBytes(), report.leakedObjects());
        out.println("Halfway > at the end, after a full collection:");
        Table table = new Table("PROCESS", "HEAP MiB", "DIRECT MiB", "THREADS", "FILES", "LEAKED BUFFERS");
        for (History process : report.processes()) {
            Vitals from = process.halfway();
            Vitals to = process.last();
            table.row(
                    process.name(),
                    mebibytes(from.heapBytes(), to.heapBytes()),
                    mebibytes(from.directBytes(), to.directBytes()),
                    from.threads() + " > " + to.threads(),
                    from.openFiles() + " > " + to.openFiles(),
                    to.leakedBuffers());
        }
        table.print(out);
        out.println();
        report.failures().forEach(out::println);
        out.println(report.passed() ? "PASSED" : "FAILED");
    }

    private static String mebibytes(long from, long to) {
        return String.format(Locale.ROOT, "%.1f > %.1f", (double) from / (1 << 20), (double) to / (1 << 20));
    }

    /** As {@link Tethered}, and answers each byte of its standard input with its vitals. */
    static final class Watched {
        private Watched() {}

        public static void main(String[] args) throws IOException {
            Vitals.watchForLeaks();
            // At their usual sizes a journal and the histories would still be filling at the end, and a leak could hide
            // behind that.
            System.setProperty(Journal.CAPACITY_PROPERTY, "256");
            System.setProperty(Histories.CAPACITY_PROPERTY, "16");
            new Thread(() -> Main.main(args), "verbsim").start();
            while (System.in.read() >= 0) {
                System.out.println(Vitals.take().toLine());
            }
            System.exit(0);
        }
    }
}
