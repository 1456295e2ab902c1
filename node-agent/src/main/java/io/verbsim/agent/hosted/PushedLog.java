package io.verbsim.agent.hosted;

import io.verbsim.agent.verbs.VerbsCause;
import io.verbsim.runtime.incident.Refused;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * The completions of a CQ that were pushed and are not yet known to be polled. A retracted one has left the ring, but
 * keeps its place in the client's count.
 */
final class PushedLog {
    private static final class Run {
        int qpNumber;
        long length;
        boolean retracted;
    }

    private final Deque<Run> runs = new ArrayDeque<>(0);
    private long pushed;
    private long polled;

    void add(int qpNumber) {
        Run last = runs.peekLast();
        if (last == null || last.qpNumber != qpNumber || last.retracted) {
            last = new Run();
            last.qpNumber = qpNumber;
            runs.add(last);
        }
        last.length++;
        pushed++;
    }

    /** Returns whether the QP had any. */
    boolean retract(int qpNumber) {
        boolean any = false;
        for (Run run : runs) {
            any |= run.qpNumber == qpNumber && !run.retracted;
            run.retracted |= run.qpNumber == qpNumber;
        }
        return any;
    }

    /** Takes the client's count, and returns how many ring entries it frees. */
    int advanceTo(long count) {
        if (Long.compareUnsigned(count, pushed) > 0) {
            throw Refused.invalid(
                    VerbsCause.BAD_VALUE,
                    "%s completions cannot have been polled, since %d were pushed",
                    Long.toUnsignedString(count),
                    pushed);
        }
        long freed = 0;
        while (polled < count) {
            Run oldest = runs.element();
            long step = Math.min(oldest.length, count - polled);
            polled += step;
            freed += oldest.retracted ? 0 : step;
            oldest.length -= step;
            if (oldest.length == 0) {
                runs.remove();
            }
        }
        return (int) freed;
    }
}
