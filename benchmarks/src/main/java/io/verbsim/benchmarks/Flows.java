package io.verbsim.benchmarks;

import com.google.common.base.Splitter;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import com.google.common.math.LongMath;
import java.io.IOException;
import java.math.RoundingMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The CPU time of {@code verbsim flows}, with its start, beside htsim's on the same permutation. */
@Command(name = "flows", description = "Time verbsim flows beside htsim, and on a large fat tree.")
final class Flows implements Callable<Integer> {
    private static final int HOSTS = 128;
    private static final int MTU = 4096;
    private static final long LONG_BYTES = 320_000_000;
    private static final long SHORT_BYTES = 4_000_000;

    private static final long SEED = 1;

    private static final String HTSIM_TOPOLOGY = """
Nodes 128
Tiers 2
Podsize 128

Tier 0
Downlink_speed_Gbps 100
Radix_Down 16
Radix_Up 8
Downlink_Latency_ns 1000
Switch_Latency_ns 0
Oversubscribed 2

Tier 1
Downlink_speed_Gbps 100
Radix_Down 8
Downlink_Latency_ns 1000
Switch_Latency_ns 0
""";

    @Option(names = "--rounds", defaultValue = "3", description = "How often to run each. Default: ${DEFAULT-VALUE}.")
    int rounds = 3;

    @Option(
            names = "--htsim",
            paramLabel = "FILE",
            description = "The program htsim_roce of csg-htsim, to run beside verbsim.")
    @Nullable
    Path htsim;

    @Option(names = "--large", description = "Also run 10,000 and 100,000 flows on 4394 hosts.")
    boolean large;

    @Override
    public Integer call() throws IOException {
        Path folder = Files.createTempDirectory("verbsim-flows");
        try (Children children = new Children()) {
            Map<String, List<String>> rows = rows(folder);
            ListMultimap<String, Double> figures = ArrayListMultimap.create();
            for (int round = 0; round < rounds; round++) {
                for (Map.Entry<String, List<String>> row : rows.entrySet()) {
                    figures.put(row.getKey(), cpuMilliseconds(children, row.getValue()));
                }
            }
            System.out.println("| Run | CPU ms, median (range) |\n|---|---|");
            rows.keySet()
                    .forEach(name ->
                            System.out.println("| " + name + " | " + Report.medianAndRange(figures.get(name)) + " |"));
        } finally {
            MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
        }
        return 0;
    }

    private Map<String, List<String>> rows(Path folder) throws IOException {
        Map<String, List<String>> rows = new LinkedHashMap<>();
        Path leafSpine = Files.writeString(
                folder.resolve("leaf-spine.yaml"),
                "{version: 1, leaf_spine: {spines: 8, leaves: 8, hosts_per_leaf: 16}}");
        List<Integer> order = new ArrayList<>(IntStream.range(0, HOSTS).boxed().toList());
        Collections.shuffle(order, new Random(SEED));
        for (long bytes : List.of(SHORT_BYTES, LONG_BYTES)) {
            String packets = String.format(
                    Locale.ROOT, "%,d packets", HOSTS * LongMath.divide(bytes, MTU, RoundingMode.CEILING));
            rows.put(
                    "verbsim, " + packets,
                    verbsim(
                            leafSpine,
                            write(
                                    folder,
                                    "from,to,bytes\n",
                                    HOSTS,
                                    flow -> order.get(flow) + "," + order.get((flow + 1) % HOSTS) + "," + bytes)));
            if (htsim != null) {
                Path matrix = write(
                        folder,
                        "Nodes 128\nConnections 128\n",
                        HOSTS,
                        flow -> order.get(flow) + "->" + order.get((flow + 1) % HOSTS) + " id " + (flow + 1)
                                + " start 0 size " + bytes);
                rows.put(
                        "htsim, " + packets,
                        Splitter.on(' ')
                                .splitToList("env -C " + folder + " " + htsim.toAbsolutePath()
                                        + " -nodes 128 -mtu 4096 -linkspeed 100000 -strat ecmp_host -paths 1 -queue_type lossless_input -q 1000 -pfc_thresholds 100 120 -end 1000000 -tm "
                                        + matrix + " -o " + folder.resolve("log") + " -topo "
                                        + Files.writeString(folder.resolve("topo"), HTSIM_TOPOLOGY)));
            }
        }
        Path fatTree = Files.writeString(folder.resolve("fat-tree.yaml"), "{version: 1, fat_tree: {k: 26}}");
        for (int count : large ? List.of(10_000, 100_000) : List.<Integer>of()) {
            Random random = new Random(SEED);
            rows.put(
                    String.format(Locale.ROOT, "verbsim, %,d flows on 4394 hosts", count),
                    verbsim(fatTree, write(folder, "from,to,bytes,start_ns\n", count, flow -> {
                        int from = random.nextInt(4394);
                        return from + "," + (from + random.nextInt(1, 4394)) % 4394 + ","
                                + random.nextInt(1000, 200_000) + "," + 10 * flow;
                    })));
        }
        return rows;
    }

    private static List<String> verbsim(Path fabric, Path flows) {
        return List.of("./verbsim", "flows", "--config", fabric.toString(), flows.toString());
    }

    private static Path write(Path folder, String head, int count, IntFunction<String> line) throws IOException {
        return Files.writeString(
                Files.createTempFile(folder, "flows", ".txt"),
                IntStream.range(0, count).mapToObj(line).collect(Collectors.joining("\n", head, "\n")));
    }

    /** User and system time, of all threads. A command that fails gives no figure. */
    private static double cpuMilliseconds(Children children, List<String> command) throws IOException {
        List<String> timed = Lists.newArrayList(
                "bash",
                "-c",
                "TIMEFORMAT='%3U %3S'; took=$({ time \"$@\" >/dev/null 2>&1; } 2>&1) && echo \"$took\"",
                "bash");
        timed.addAll(command);
        return 1000
                * Splitter.on(' ')
                        .splitToStream(Children.await(
                                children.start(Map.of("LC_ALL", "C", "JAVA_OPTS", "-Xmx3g"), timed), "(.+)"))
                        .mapToDouble(Double::parseDouble)
                        .sum();
    }
}
