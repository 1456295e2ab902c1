package io.verbsim.benchmarks;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Streams;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** What the checker costs a stock program, and how fast a hunt goes. */
@Command(name = "check", description = "Time ib_write_bw with and without --check, and the runs of a hunt.")
final class Checking implements Callable<Integer> {
    private static final String MESSAGE_RATE = "\\| +\\d+\\s+\\d+\\s+\\S+\\s+\\S+\\s+(\\S+)";
    private static final String SMALL_PROGRAM = "ibv_rc_pingpong -g 0 -n 20";
    private static final int HUNTED = 100;

    @Option(names = "--rounds", defaultValue = "5", description = "How often to run each. Default: ${DEFAULT-VALUE}.")
    int rounds = 5;

    @Override
    public Integer call() throws IOException, InterruptedException {
        try (Children children = new Children()) {
            System.out.println("| `ib_write_bw` | Writes/s | With `--check` | Cost in each round |\n|---|---|---|---|");
            for (int size : List.of(64, 1 << 16)) {
                List<Double> plain = new ArrayList<>();
                List<Double> checked = new ArrayList<>();
                for (int round = 0; round < rounds; round++) {
                    plain.add(writesPerSecond(children, size, "--check=false"));
                    checked.add(writesPerSecond(children, size, "--check"));
                }
                System.out.printf(
                        "| %d B | %s | %s | %s |%n",
                        size,
                        Report.medianAndRange(plain),
                        Report.medianAndRange(checked),
                        Streams.zip(
                                        plain.stream(),
                                        checked.stream(),
                                        (fast, slow) -> String.format(Locale.ROOT, "%.2f", fast / slow))
                                .collect(Collectors.joining(", ")));
            }
            List<Double> hunts = new ArrayList<>();
            for (int round = 0; round < rounds; round++) {
                hunts.add(60 * runsPerSecond(children));
            }
            System.out.println("\nRuns a minute of a hunt of `" + SMALL_PROGRAM + "`, with the start of the cluster: "
                    + Report.medianAndRange(hunts));
        }
        return 0;
    }

    /** perftest counts only the middle of its time, after the JVM has compiled the path. */
    private static double writesPerSecond(Children children, int size, String flag) throws IOException {
        return 1e6 * Children.figure(pair(children, "ib_write_bw -F -D 12 -f 4 -s " + size, "run", flag), MESSAGE_RATE);
    }

    private static double runsPerSecond(Children children) throws IOException, InterruptedException {
        Stopwatch clock = Stopwatch.createStarted();
        if (pair(children, SMALL_PROGRAM, "hunt", "--runs=" + HUNTED).waitFor() != 0) {
            throw new IOException("The hunt has failed.");
        }
        return HUNTED * 1e9 / (double) clock.elapsed().toNanos();
    }

    private static Process pair(Children children, String program, String command, String flag) throws IOException {
        String both = program + " -p " + Children.freePort();
        return children.start(
                Map.of(),
                List.of("./verbsim", command, flag, "--server", "node-a", both, "--on", "node-b", both + " node-a"));
    }
}
