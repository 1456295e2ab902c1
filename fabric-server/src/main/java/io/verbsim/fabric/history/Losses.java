package io.verbsim.fabric.history;

import io.verbsim.fabric.forwarding.FabricLink;
import io.verbsim.runtime.incident.Cause;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** The latest drops of one {@link Channel}. Those of consecutive packets, for one cause at one place, share an entry. */
final class Losses {
    private static final int MAX_RUN = 255;

    /** Drops that lie further apart are not one run, as the same packets may have been sent again between them. */
    private static final long RUN_NS = TimeUnit.MICROSECONDS.toNanos(500);

    private static final class Run {
        long firstNs;
        long lastNs;
        int code;
        int number;
        int count;
        Cause cause;
        FabricLink link;

        Run(Cause cause, FabricLink link) {
            this.cause = cause;
            this.link = link;
        }
    }

    private final ArrayDeque<Run> runs = new ArrayDeque<>();
    private boolean cut;

    void add(long timeNs, int code, int number, Cause cause, FabricLink link) {
        Run run = runs.peekLast();
        if (run == null
                || run.number + run.count != number
                || run.code != code
                || !run.cause.equals(cause)
                || run.link != link
                || run.count == MAX_RUN
                || timeNs - run.firstNs > RUN_NS) {
            cut |= runs.size() == Trail.ENTRIES;
            run = runs.size() == Trail.ENTRIES ? runs.remove() : new Run(cause, link);
            run.firstNs = timeNs;
            run.code = code;
            run.number = number;
            run.count = 0;
            run.cause = cause;
            run.link = link;
            runs.add(run);
        }
        run.lastNs = timeNs;
        run.count++;
    }

    /** Before this time, a packet may have been lost without a record. */
    long knownFromNs() {
        return cut ? runs.getFirst().firstNs : Long.MIN_VALUE;
    }

    /** Each drop belongs to the latest packet like it that had been sent by then, and is not lost already. */
    void mark(List<Packet> packets) {
        Map<List<Integer>, Deque<Integer>> sent = new HashMap<>();
        int next = 0;
        for (Run run : runs) {
            for (; next < packets.size() && packets.get(next).timeNs() <= run.lastNs; next++) {
                Packet packet = packets.get(next);
                sent.computeIfAbsent(List.of(packet.code(), packet.number()), unused -> new ArrayDeque<>(1))
                        .push(next);
            }
            Packet.Loss loss = new Packet.Loss(run.cause.name(), run.link.name());
            for (int within = 0; within < run.count; within++) {
                Deque<Integer> alike = sent.get(List.of(run.code, run.number + within));
                if (alike != null && !alike.isEmpty()) {
                    int index = alike.pop();
                    packets.set(index, packets.get(index).lost(loss));
                }
            }
        }
    }
}
