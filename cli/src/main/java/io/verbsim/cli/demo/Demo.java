package io.verbsim.cli.demo;

import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Context;
import java.io.PrintWriter;
import java.util.List;

/** Three scenes, each of which says what it does and checks what came of it. */
public final class Demo {
    private Demo() {}

    /**
     * Runs on three nodes of the cluster.
     *
     * @throws IllegalStateException at the first wrong result
     */
    public static void run(Cluster cluster, List<String> nodes, PrintWriter out) {
        Account account = new Account(out);
        try (Context a = cluster.open(nodes.get(0));
                Context b = cluster.open(nodes.get(1));
                Context c = cluster.open(nodes.get(2))) {
            CounterRace.run(List.of(a, b), c, account);
            MaskedLock.run(List.of(a, b), c, account);
            ScatteredPages.run(cluster, b, a, account);
        }
    }
}
