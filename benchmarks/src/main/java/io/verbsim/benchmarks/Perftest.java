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

/** The distribution's perftest on a cluster of {@code verbsim up}, beside UCX over TCP. */
@Command(name = "perftest", description = "Compare stock perftest programs with UCX over TCP.")
final class Perftest implements Callable<Integer> {
    /** The size and the iterations start the row of results, in which the figure has a column. */
    private static final String BANDWIDTH = "^ *\\d+\\s+\\d+\\s+\\S+\\s+(\\S+)";

    private static final String RATE = "^ *\\d+\\s+\\d+\\s+\\S+\\s+\\S+\\s+(\\S+)";
    private static final String TYPICAL_LATENCY = RATE;

    private static final List<Work> WORK = List.of(
            new Work(
                    "write_bw",
                    "-D 2 -s 64",
                    RATE,
                    1e6,
                    "64 B, writes/s",
                    ucx -> ucx.messagesPerSecond("ucp_put_bw", 64, 300_000)),
            new Work(
                    "write_bw",
                    "-D 2",
                    BANDWIDTH,
                    1,
                    "64 KiB, MiB/s",
                    ucx -> ucx.messagesPerSecond("ucp_put_bw", 1 << 16, 20_000) / 16),
            new Work(
                    "send_lat",
                    "-n 5000",
                    TYPICAL_LATENCY,
                    1,
                    "typical, us",
                    ucx -> ucx.typicalMicroseconds("tag_lat", 2, 50_000)));

    @Option(names = "--rounds", defaultValue = "5", description = "How often to run each. Default: ${DEFAULT-VALUE}.")
    int rounds = 5;

    private interface Peer {
        double measure(Ucx ucx) throws IOException;
    }

    private record Work(String test, String flags, String column, double scale, String unit, Peer peer) {}

    @Override
    public Integer call() throws IOException, InterruptedException {
        ListMultimap<Work, Double> stock = ArrayListMultimap.create();
        ListMultimap<Work, Double> ucx = ArrayListMultimap.create();
        try (Children children = new Children()) {
            Process up = children.verbsim("up --port 0 --link-port 0 --http-port 0 --devices mlx4,mlx4");
            String address = Children.await(up, "grpc=(\\S+)");
            Children.await(up, "^(ready)");
            // Round 0 only warms the servers up.
            for (int round = 0; round <= rounds; round++) {
                for (Work work : WORK) {
                    double stockFigure = measure(work, children, address);
                    double ucxFigure = work.peer.measure(new Ucx(children));
                    System.err.printf(
                            Locale.ROOT,
                            "round %d: %s: %,.0f beside %,.0f%n",
                            round,
                            work.test,
                            stockFigure,
                            ucxFigure);
                    if (round > 0) {
                        stock.put(work, stockFigure);
                        ucx.put(work, ucxFigure);
                    }
                }
            }
        }
        System.out.println("| Program | Median (range) | UCX | Ratio |\n|---|---|---|---|");
        WORK.forEach(work -> print(work, stock.get(work), ucx.get(work)));
        return 0;
    }

    private static double measure(Work work, Children children, String address)
            throws IOException, InterruptedException {
        int port = Children.freePort();
        String exec = "exec --fabric " + address + " --node ";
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
                "| `ib_%s`, %s | %s | %s | %s |%n",
                work.test,
                work.unit,
                Report.medianAndRange(figures),
                Report.medianAndRange(beside),
                Report.ratio(figures, beside));
    }
}
