package io.verbsim.cli.demo;

import com.google.common.collect.ImmutableMap;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Context;
import java.io.PrintWriter;
import java.util.List;
import java.util.Map;

/** Four scenes, each of which says what it does and checks what came of it. */
public final class Demo {
    /** The device of each node, in the order in which the scenes use them. */
    public static final Map<String, String> DEVICES =
            ImmutableMap.of("node-a", "mlx4", "node-b", "hns", "node-c", "mlx4", "node-d", "cxgb3", "node-e", "cxgb3");

    private Demo() {}

    /**
     * Runs on a cluster that has the {@link #DEVICES}.
     *
     * @throws IllegalStateException at the first wrong result
     */
    public static void run(Cluster cluster, PrintWriter out) {
        Account account = new Account(out);
        List<Context> nodes = DEVICES.keySet().stream().map(cluster::open).toList();
        CounterRace.run(nodes.subList(0, 2), nodes.get(2), account);
        MaskedLock.run(nodes.subList(0, 2), nodes.get(2), account);
        ScatteredPages.overRc(cluster, nodes.get(1), nodes.get(0), account);
        ScatteredPages.overIwarp(cluster, nodes.get(3), nodes.get(4), account);
    }
}
