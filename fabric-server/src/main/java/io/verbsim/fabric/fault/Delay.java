package io.verbsim.fabric.fault;

import io.verbsim.fabric.forwarding.Direction;
import io.verbsim.fabric.forwarding.Transit;
import io.verbsim.runtime.incident.Words;
import io.verbsim.runtime.time.Timer;
import io.verbsim.v1.FaultRule;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.TimeUnit;

/** Keeps each frame for a time of its own. */
final class Delay extends FrameFault {
    /** A shorter delay is too unlikely a cause of a timeout to take room in the journal. */
    private static final long NOTED_FROM_NS = TimeUnit.MILLISECONDS.toNanos(1);

    private record Due(long timeNs, long hit, Kept kept) {}

    private final Queue<Due> waiting =
            new PriorityQueue<>(Comparator.comparingLong(Due::timeNs).thenComparingLong(Due::hit));
    private final long delayNs;
    private final long jitterNs;
    private final Timer timer;

    Delay(FaultRule rule, Selector selector, Pipeline pipeline) {
        super(rule, selector, pipeline);
        delayNs = Rules.nanoseconds(rule.getDelay());
        jitterNs = Rules.nanoseconds(rule.getJitter());
        timer = Timer.precise(pipeline.scheduler, () -> letGoUpTo(pipeline.scheduler.nowNs()));
    }

    @Override
    void act(Direction direction, Transit frame, Packet packet) {
        Kept kept = keep(direction, frame);
        if (kept == null) {
            return;
        }
        long waitNs = delayNs + (jitterNs == 0 ? 0 : random().nextLong(-jitterNs, jitterNs + 1));
        if (waitNs >= NOTED_FROM_NS) {
            note(
                    direction,
                    frame,
                    FaultCause.FAULT_DELAY,
                    () -> sentence("delayed", direction, frame) + " by " + Words.duration(waitNs));
        }
        waiting.add(new Due(pipeline.scheduler.nowNs() + waitNs, hits(), kept));
        awaitNext();
    }

    @Override
    int held() {
        return waiting.size();
    }

    @Override
    void undo() {
        letGoUpTo(Long.MAX_VALUE);
        timer.close();
    }

    private void letGoUpTo(long timeNs) {
        while (!waiting.isEmpty() && waiting.element().timeNs <= timeNs) {
            letGo(waiting.remove().kept);
        }
        awaitNext();
    }

    private void awaitNext() {
        if (!waiting.isEmpty()) {
            timer.start(Math.max(0, waiting.element().timeNs - pipeline.scheduler.nowNs()));
        }
    }
}
