package io.verbsim.cli.soak;

import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;

/** One process after each lap. The first half of the laps warms it up, and in the second it must stay flat. */
public record History(String name, List<Vitals> laps) {
    private static final long HEAP_SLACK_BYTES = 1 << 20;

    /** Netty's pools grow by chunks of 4 MiB. */
    private static final long DIRECT_SLACK_BYTES = 16 << 20;

    private static final long HANDLE_SLACK = 16;

    public Vitals halfway() {
        return laps.get((laps.size() - 1) / 2);
    }

    public Vitals last() {
        return laps.get(laps.size() - 1);
    }

    /** A sentence for each thing that is wrong. */
    List<String> failures() {
        List<String> failures = new ArrayList<>();
        if (last().leakedBuffers() > 0) {
            failures.add(name + " leaked Netty buffers, whose histories it has logged.");
        }
        checkFlat("bytes of heap", Vitals::heapBytes, HEAP_SLACK_BYTES, failures);
        checkFlat("bytes of direct memory", Vitals::directBytes, DIRECT_SLACK_BYTES, failures);
        checkFlat("threads", Vitals::threads, HANDLE_SLACK, failures);
        checkFlat("open files", Vitals::openFiles, HANDLE_SLACK, failures);
        return failures;
    }

    private void checkFlat(String what, ToLongFunction<Vitals> figure, long slack, List<String> failures) {
        long from = figure.applyAsLong(halfway());
        long to = figure.applyAsLong(last());
        if (to - from > slack) {
            failures.add(name + " grew from " + from + " to " + to + " " + what + " in the second half.");
        }
    }
}
