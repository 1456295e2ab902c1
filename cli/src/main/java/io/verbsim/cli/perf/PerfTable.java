package io.verbsim.cli.perf;

import java.io.PrintWriter;
import java.util.Locale;
import java.util.Map;

/** The columns of perftest. */
final class PerfTable {
    private static final String RULE = "-".repeat(87);
    private static final double GBIT_PER_MIB = 8.0 * (1 << 20) / 1e9;

    private final PrintWriter out;
    private final boolean gigabits;

    PerfTable(PrintWriter out, boolean gigabits) {
        this.out = out;
        this.gigabits = gigabits;
    }

    void head(PerfTest test, Map<String, Object> facts) {
        out.println(RULE);
        out.println(" ".repeat(20) + test.operation + (test.bandwidth ? " BW Test" : " Latency Test"));
        facts.forEach((name, value) -> out.printf(" %-16s: %s%n", name, value));
        out.println(RULE);
        if (test.bandwidth) {
            out.printf(
                    " #bytes     #iterations    BW peak[%1$s/sec]    BW average[%1$s/sec]   MsgRate[Mpps]%n",
                    gigabits ? "Gb" : "MiB");
        } else {
            out.println(
                    " #bytes #iterations    t_min[usec]    t_max[usec]  t_typical[usec]    t_avg[usec]    t_stdev[usec]   99% percentile[usec]   99.9% percentile[usec]");
        }
    }

    void row(Result result) {
        double unit = gigabits ? GBIT_PER_MIB : 1;
        if (result.peakMibPerS() != null) {
            out.printf(
                    Locale.ROOT,
                    " %-10d %-14d %-19.2f %-21.2f %.6f%n",
                    result.bytes(),
                    result.iterations(),
                    result.peakMibPerS() * unit,
                    result.mibPerS() * unit,
                    result.opsPerS() / 1e6);
        } else {
            out.printf(
                    Locale.ROOT,
                    " %-6d %-14d %-14.2f %-12.2f %-18.2f %-14.2f %-15.2f %-22.2f %.2f%n",
                    result.bytes(),
                    result.iterations(),
                    result.minUs(),
                    result.maxUs(),
                    result.p50Us(),
                    result.meanUs(),
                    result.stdevUs(),
                    result.p99Us(),
                    result.p999Us());
        }
    }

    void foot() {
        out.println(RULE);
    }
}
