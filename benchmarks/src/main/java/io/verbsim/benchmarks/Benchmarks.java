package io.verbsim.benchmarks;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import java.io.IOException;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Runs every measurement once a round, so that a change in the machine's speed touches all alike. */
@Command(
        name = "benchmarks/run",
        mixinStandardHelpOptions = true,
        subcommands = {Checking.class, Flows.class, Footprint.class, Ladders.class, Registration.class},
        description = "Compare verbsim with UCX over TCP and with bare sockets.")
public final class Benchmarks implements Callable<Integer> {
    private static final String UCX_SMALL = "UCX 64 B puts/s";
    private static final String UCX_ADDS = "UCX adds/s";
    private static final String UCX_LARGE = "UCX 64 KiB puts, MiB/s";
    private static final String UCX_LATENCY = "UCX tag_lat, us";
    private static final String STOCK_SMALL = "ib_write_bw, 64 B, writes/s";
    private static final String UP_READY = "up until ready, ms";
    private static final String FLOOR = "floor round trip, us";
    private static final String SMALL = "64 B writes/s";
    private static final String LARGE = "64 KiB writes, MiB/s";
    private static final String SMALL_FLAGS = "write_bw -s 64 -t 512";

    @Option(names = "--rounds", defaultValue = "5", description = "How often to run each. Default: ${DEFAULT-VALUE}.")
    int rounds = 5;

    @Option(
            names = "--only",
            description = "Only the rows whose names have this pattern, and what they are held against.")
    Pattern only = Pattern.compile("");

    /** A figure, and the figure that it is held against. */
    private record Row(
            String name, Callable<Double> measure, @Nullable String beside) {}

    private interface Measurement {
        double on(Up up) throws IOException, InterruptedException;
    }

    public static void main(String[] args) {
        System.exit(new CommandLine(new Benchmarks()).execute(args));
    }

    @Override
    public Integer call() throws Exception {
        try (Children children = new Children()) {
            Servers servers = new Servers(children, List.of("mlx4", "mlx4", "hns", "hns", "cxgb3", "cxgb3"));
            List<Row> rows = chosen(rows(servers, new Up(children), children));
            ListMultimap<String, Double> figures = ArrayListMultimap.create();
            // Round 0 only warms the servers up.
            for (int round = 0; round <= rounds; round++) {
                for (Row row : rows) {
                    if (round > 0 || row.beside != null) {
                        double figure = row.measure.call();
                        System.err.printf(Locale.ROOT, "round %d: %s: %,.0f%n", round, row.name, figure);
                        if (round > 0) {
                            figures.put(row.name, figure);
                        }
                    }
                }
            }
            print(rows, figures);
        }
        return 0;
    }

    private static List<Row> rows(Servers servers, Up up, Children children) {
        Ucx ucx = new Ucx(children);
        String hns = " --from node-c --to node-d";
        String cxgb3 = " --from node-e --to node-f";
        return List.of(
                new Row(UCX_SMALL, () -> ucx.messagesPerSecond("ucp_put_bw", 64, 500_000), null),
                new Row(STOCK_SMALL, up::smallWritesPerSecond, UCX_SMALL),
                new Row(
                        "ib_write_bw, 64 B, on new servers",
                        () -> onNew(children, Up::smallWritesPerSecond),
                        STOCK_SMALL),
                new Row(SMALL, () -> servers.perf(SMALL_FLAGS, "ops_per_s"), UCX_SMALL),
                new Row("64 B writes/s in virtual time", () -> VirtualRate.writesPerSecond(children), UCX_SMALL),
                new Row("64 B writes/s on 1000 QPs", () -> servers.perf(SMALL_FLAGS + " -q 1000", "ops_per_s"), SMALL),
                new Row("64 B writes/s on hns", () -> servers.perf(SMALL_FLAGS + hns, "ops_per_s"), SMALL),
                new Row("64 B writes/s on cxgb3", () -> servers.perf(SMALL_FLAGS + cxgb3, "ops_per_s"), SMALL),
                new Row(UCX_ADDS, () -> ucx.messagesPerSecond("ucp_add", 8, 400_000), null),
                new Row("fetch-adds/s", () -> servers.perf("atomic_bw -t 512", "ops_per_s"), UCX_ADDS),
                new Row("fetch-adds/s on 16 QPs", () -> servers.perf("atomic_bw -t 512 -q 16", "ops_per_s"), UCX_ADDS),
                new Row(UCX_LARGE, () -> ucx.messagesPerSecond("ucp_put_bw", 1 << 16, 30_000) / 16, null),
                new Row("ib_write_bw, 64 KiB, MiB/s", up::largeWritesMibPerSecond, UCX_LARGE),
                new Row(LARGE, () -> servers.perf("write_bw", "mib_per_s"), UCX_LARGE),
                new Row("64 KiB reads, MiB/s", () -> servers.perf("read_bw", "mib_per_s"), LARGE),
                new Row("64 KiB sends, MiB/s", () -> servers.perf("send_bw", "mib_per_s"), LARGE),
                new Row("64 KiB writes on hns, MiB/s", () -> servers.perf("write_bw" + hns, "mib_per_s"), LARGE),
                new Row("64 KiB writes on cxgb3, MiB/s", () -> servers.perf("write_bw" + cxgb3, "mib_per_s"), LARGE),
                new Row(FLOOR, () -> Floor.medianRoundTripUs(children), null),
                new Row("fetch-add round trip, us", () -> servers.perf("atomic_lat", "p50_us"), FLOOR),
                new Row(UCX_LATENCY, () -> ucx.typicalMicroseconds("tag_lat", 2, 50_000), null),
                new Row("ib_send_lat, typical, us", up::typicalSendMicroseconds, UCX_LATENCY),
                new Row(UP_READY, () -> onNew(children, started -> started.readyMs), null),
                new Row("run of a one-message pingpong, ms", () -> Up.runMs(children), UP_READY));
    }

    private static double onNew(Children children, Measurement measurement) throws IOException, InterruptedException {
        try (Up up = new Up(children)) {
            return measurement.on(up);
        }
    }

    private List<Row> chosen(List<Row> all) {
        Set<@Nullable String> wanted = new HashSet<>();
        for (Row row : Lists.reverse(all)) {
            if (only.matcher(row.name).find() || wanted.contains(row.name)) {
                Collections.addAll(wanted, row.name, row.beside);
            }
        }
        return all.stream().filter(row -> wanted.contains(row.name)).toList();
    }

    private static void print(List<Row> rows, ListMultimap<String, Double> figures) {
        System.out.println("| Work | Median (range) | Beside | Ratio in a round: median (range) |\n|---|---|---|---|");
        for (Row row : rows) {
            List<Double> own = figures.get(row.name);
            String beside = row.beside == null ? "|" : row.beside + " | " + Report.ratios(own, figures.get(row.beside));
            System.out.println("| " + row.name + " | " + Report.medianAndRange(own) + " | " + beside + " |");
        }
    }
}
