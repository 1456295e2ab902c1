package io.verbsim.benchmarks;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import io.verbsim.runtime.incident.Histories;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** What the histories behind the page's ladder diagrams cost. */
@Command(name = "history", description = "Compare message rates with and without the history of headers and work.")
final class Ladders implements Callable<Integer> {
    private static final Map<String, String> WITHOUT = Map.of("JAVA_OPTS", "-D" + Histories.CAPACITY_PROPERTY + "=0");
    private static final String STOCK = "ib_write_bw -s 64";
    private static final List<String> WORKS =
            List.of(STOCK, "perf write_bw -s 64 -t 512", "perf write_bw -s 64 -t 512 -q 1000");

    /** Two JVMs may compile the same code differently, so each pair serves only so many rounds. */
    private static final int ROUNDS_PER_PAIR = 2;

    @Option(
            names = "--pairs",
            defaultValue = "5",
            description = "How many pairs of clusters to start. Default: ${DEFAULT-VALUE}.")
    int pairs = 5;

    @Override
    public Integer call() throws IOException, InterruptedException {
        ListMultimap<String, Double> kept = ArrayListMultimap.create();
        ListMultimap<String, Double> bare = ArrayListMultimap.create();
        for (int pair = 0; pair < pairs; pair++) {
            try (Children children = new Children();
                    Up with = new Up(children);
                    Up without = new Up(children, WITHOUT)) {
                for (String work : WORKS) {
                    rate(children, with, work);
                    rate(children, without, work);
                    // The order is reversed each round, so that a drift in the machine's speed favours neither.
                    for (int round = 0; round < ROUNDS_PER_PAIR; round++) {
                        for (Up up : round % 2 == 0 ? List.of(with, without) : List.of(without, with)) {
                            (up == with ? kept : bare).put(work, rate(children, up, work));
                        }
                    }
                }
            }
        }
        System.out.println(
                "| Work | Messages/s | Without the history | Ratio in a round: median (range) |\n|---|---|---|---|");
        for (String work : WORKS) {
            System.out.printf(
                    "| `%s` | %s | %s | %s |%n",
                    work,
                    Report.medianAndRange(kept.get(work)),
                    Report.medianAndRange(bare.get(work)),
                    Report.ratios(kept.get(work), bare.get(work)));
        }
        return 0;
    }

    private static double rate(Children children, Up up, String work) throws IOException, InterruptedException {
        return work.equals(STOCK)
                ? up.smallWritesPerSecond()
                : Children.figure(
                        children.verbsim(work + " -D 2 --json --fabric " + up.address), "\"ops_per_s\": ([0-9.E]+)");
    }
}
