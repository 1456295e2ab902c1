package io.verbsim.benchmarks;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The distribution's perftest under {@code verbsim exec}, beside {@code verbsim perf} on the same two nodes. */
@Command(name = "perftest", description = "Compare stock perftest programs with 'verbsim perf'.")
final class Perftest implements Callable<Integer> {
    /** The size and the iterations start the row of results, in which the figure has a column. */
    private static final String BANDWIDTH = "^ *\\d+\\s+\\d+\\s+\\S+\\s+(\\S+)";

    private static final String RATE = "^ *\\d+\\s+\\d+\\s+\\S+\\s+\\S+\\s+(\\S+)";
    private static final String TYPICAL_LATENCY = RATE;

    private static final List<Work> WORK = List.of(
            new Work("write_bw", "-D 2", BANDWIDTH, 1, "mib_per_s", "64 KiB, MiB/s"),
            new Work("read_bw", "-D 2", BANDWIDTH, 1, "mib_per_s", "64 KiB, MiB/s"),
            new Work("send_bw", "-D 2", BANDWIDTH, 1, "mib_per_s", "64 KiB, MiB/s"),
            new Work("atomic_bw", "-D 2", RATE, 1e6, "ops_per_s", "fetch-adds/s"),
            new Work("write_lat", "-n 5000", TYPICAL_LATENCY, 1, "p50_us", "typical, us"));

    @Option(names = "--rounds", defaultValue = "5", description = "How often to run each. Default: ${DEFAULT-VALUE}.")
    int rounds = 5;

    private record Work(String test, String flags, String column, double scale, String key, String unit) {}

    @Override
    public Integer call() throws IOException, InterruptedException {
        ListMultimap<Work, Double> stock = ArrayListMultimap.create();
        ListMultimap<Work, Double> own = ArrayListMultimap.create();
        try (Children children = new Children()) {
            Servers servers = new Servers(children, List.of("mlx4", "mlx4"));
            // Round 0 only warms the servers up.
            for (int round = 0; round <= rounds; round++) {
                for (Work work : WORK) {
                    double theirs = measure(work, children, servers);
                    double ours = servers.perf(work.test, work.key);
                    System.err.printf(
                            Locale.ROOT, "round %d: %s: %,.0f beside %,.0f%n", round, work.test, theirs, ours);
                    if (round > 0) {
                        stock.put(work, theirs);
                        own.put(work, ours);
                    }
                }
            }
        }
        System.out.println("| Program | Median (range) | `verbsim perf` | Ratio |\n|---|---|---|---|");
        WORK.forEach(work -> print(work, stock.get(work), own.get(work)));
        return 0;
    }

    private static double measure(Work work, Children children, Servers servers)
            throws IOException, InterruptedException {
        int port = Children.freePort();
        String exec = "exec --fabric " + servers.address + " --node ";
        String program = " -- ib_" + work.test + " -F -p " + port + " " + work.flags;
        Process server = children.verbsim(exec + "node-b" + program);
        while (server.isAlive() && !listens(port)) {
            Thread.sleep(10);
        }
        double figure = Children.figure(children.verbsim(exec + "node-a" + program + " 127.0.0.1"), work.column);
        server.onExit().join();
        return figure * work.scale;
    }

    /** The server takes one connection, so trying it would use that up. */
    private static boolean listens(int port) throws IOException {
        Pattern listening = Pattern.compile(String.format(Locale.ROOT, ":%04X 0+:0000 0A ", port));
        for (Path table : List.of(Path.of("/proc/net/tcp"), Path.of("/proc/net/tcp6"))) {
            if (Files.exists(table) && Files.readAllLines(table).stream().anyMatch(listening.asPredicate())) {
                return true;
            }
        }
        return false;
    }

    private static void print(Work work, List<Double> figures, List<Double> beside) {
        System.out.printf(
                Locale.ROOT,
                "| `ib_%s`, %s | %s | %,.0f | %s |%n",
                work.test,
                work.unit,
                Report.medianAndRange(figures),
                Report.median(beside),
                Report.ratio(figures, beside));
    }
}
