package io.verbsim.fabric.fault;

import io.verbsim.fabric.forwarding.Direction;
import io.verbsim.fabric.forwarding.Transit;
import io.verbsim.fabric.membership.Node;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.v1.FaultRule;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/**
 * Keeps a frame until its sender's next frames have passed the same place. Those need not fit the selectors, and are not
 * judged by them, or a fault that always fires would leave nothing to overtake.
 */
final class Reorder extends FrameFault {
    private static final long DEFAULT_PATIENCE_NS = TimeUnit.MILLISECONDS.toNanos(10);

    private record Lane(Direction direction, Node sender) {}

    private static final class Waiting {
        final Kept kept;
        final Scheduler.Scheduled timeout;
        int overtaken;

        Waiting(Kept kept, Scheduler.Scheduled timeout) {
            this.kept = kept;
            this.timeout = timeout;
        }
    }

    private final Map<Lane, Waiting> lanes = new LinkedHashMap<>();
    private final long patienceNs;

    Reorder(FaultRule rule, Selector selector, Pipeline pipeline) {
        super(rule, selector, pipeline);
        patienceNs = rule.hasDelay() ? Rules.nanoseconds(rule.getDelay()) : DEFAULT_PATIENCE_NS;
    }

    @Override
    boolean takes(Direction direction, Transit frame, Packet packet) {
        Lane lane = new Lane(direction, frame.source());
        Waiting waiting = lanes.get(lane);
        if (waiting == null) {
            return super.takes(direction, frame, packet);
        }
        if (++waiting.overtaken < rule.getDistance()) {
            return false;
        }
        passOn(direction, frame.copy());
        clear(lane);
        return true;
    }

    @Override
    void act(Direction direction, Transit frame, Packet packet) {
        Kept kept = keep(direction, frame);
        if (kept != null) {
            Lane lane = new Lane(direction, frame.source());
            lanes.put(lane, new Waiting(kept, pipeline.scheduler.schedule(patienceNs, () -> clear(lane))));
        }
    }

    @Override
    int held() {
        return lanes.size();
    }

    @Override
    void undo() {
        List.copyOf(lanes.keySet()).forEach(this::clear);
    }

    private void clear(Lane lane) {
        Waiting waiting = Objects.requireNonNull(lanes.remove(lane));
        waiting.timeout.cancel();
        letGo(waiting.kept);
    }
}
