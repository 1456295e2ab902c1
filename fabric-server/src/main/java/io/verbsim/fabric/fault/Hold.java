package io.verbsim.fabric.fault;

import io.verbsim.fabric.forwarding.Direction;
import io.verbsim.fabric.forwarding.Transit;
import io.verbsim.v1.FaultRule;
import java.util.ArrayDeque;
import java.util.Queue;

/** Keeps frames until they are asked for. */
final class Hold extends FrameFault {
    private final Queue<Kept> waiting = new ArrayDeque<>();

    Hold(FaultRule rule, Selector selector, Pipeline pipeline) {
        super(rule, selector, pipeline);
    }

    @Override
    void act(Direction direction, Transit frame, Packet packet) {
        Kept kept = keep(direction, frame);
        if (kept != null) {
            waiting.add(kept);
            note(direction, frame, FaultCause.FAULT_HOLD, () -> sentence("held", direction, frame));
        }
    }

    /** Sends on or drops the oldest frames, and returns how many. */
    int release(long most, boolean discard) {
        int count = (int) Math.min(most, waiting.size());
        for (int i = 0; i < count; i++) {
            Kept kept = waiting.remove();
            if (discard) {
                pipeline.free(kept.frame());
                drop(kept.direction(), kept.frame(), FaultCause.FAULT_DROP, ", after holding it");
            } else {
                letGo(kept);
            }
        }
        return count;
    }

    @Override
    int held() {
        return waiting.size();
    }

    @Override
    void undo() {
        release(waiting.size(), false);
    }

    @Override
    public void onOver() {
        undo();
    }
}
