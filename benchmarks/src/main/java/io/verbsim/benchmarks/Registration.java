package io.verbsim.benchmarks;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** What {@code ibv_reg_mr} costs a stock program, as its mappings and its regions become more. */
@Command(name = "registration", description = "Time ibv_reg_mr beside few and many mappings, and for many regions.")
final class Registration implements Callable<Integer> {
    private static final String PROGRAM = "benchmarks/target/registration";
    private static final int REGIONS = 20_000;
    private static final int MANY_REGIONS = 500_000;

    @Option(names = "--rounds", defaultValue = "5", description = "How often to run each. Default: ${DEFAULT-VALUE}.")
    int rounds = 5;

    @Override
    public Integer call() throws IOException, InterruptedException {
        List<Double> few = new ArrayList<>();
        List<Double> many = new ArrayList<>();
        List<Double> most = new ArrayList<>();
        try (Children children = new Children()) {
            List<String> compile =
                    List.of("cc", "-O2", "-o", PROGRAM, "benchmarks/src/main/c/registration.c", "-libverbs");
            if (children.start(Map.of(), compile).waitFor() != 0) {
                return 1;
            }
            Servers servers = new Servers(children, List.of("mlx4"));
            microsecondsEach(children, servers, 100, 5 * REGIONS);
            for (int round = 0; round < rounds; round++) {
                few.add(microsecondsEach(children, servers, 100, REGIONS));
                many.add(microsecondsEach(children, servers, 30_000, REGIONS));
                most.add(microsecondsEach(children, servers, 100, MANY_REGIONS));
            }
        }
        System.out.println("| `ibv_reg_mr` | us, median (range) | Ratio to the first |\n|---|---|---|");
        print("20,000 regions beside 100 mappings", few, few);
        print("20,000 regions beside 30,000 mappings", many, few);
        print("500,000 regions beside 100 mappings", most, few);
        return 0;
    }

    private static double microsecondsEach(Children children, Servers servers, int mappings, int regions)
            throws IOException {
        Process program = children.verbsim(
                "exec --fabric " + servers.address + " --node node-a -- " + PROGRAM + " " + mappings + " " + regions);
        return Children.figure(program, "([0-9.]+)") * 1e6 / regions;
    }

    private static void print(String name, List<Double> figures, List<Double> beside) {
        System.out.printf("| %s | %s | %s |%n", name, Report.medianAndRange(figures), Report.ratio(figures, beside));
    }
}
