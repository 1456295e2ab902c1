package io.verbsim.fabric.fault;

import io.verbsim.fabric.forwarding.Direction;
import io.verbsim.fabric.forwarding.Transit;
import io.verbsim.v1.FaultRule;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** A fault that acts on single frames. */
abstract class FrameFault extends Fault {
    final Pipeline pipeline;
    final long number;

    private final Selector selector;
    private final Trigger trigger;

    /** A frame that waits at the entrance of a link. */
    record Kept(Direction direction, Transit frame) {}

    FrameFault(FaultRule rule, Selector selector, Pipeline pipeline) {
        super(rule, pipeline.scheduler);
        this.selector = selector;
        this.pipeline = pipeline;
        number = pipeline.nextNumber();
        trigger = new Trigger(rule);
    }

    /** Returns whether the frame is now this fault's to account for. */
    boolean takes(Direction direction, Transit frame, Packet packet) {
        if (!selector.matches(direction, frame, packet)) {
            return false;
        }
        matches++;
        if (!window.admits() || !trigger.fires(frame, packet, hits())) {
            return false;
        }
        countHit();
        act(direction, frame, packet);
        return true;
    }

    final boolean throwsDice() {
        return trigger.throwsDice();
    }

    /** For what it does to the frame that it has just hit. */
    final RandomGenerator random() {
        return new SplittableRandom(Dice.mix(rule.getSeed(), trigger.identity()));
    }

    /** The frame is lent. */
    abstract void act(Direction direction, Transit frame, Packet packet);

    final void passOn(Direction direction, Transit copy) {
        pipeline.resumeAfter(this, direction, copy);
    }

    final void drop(Direction direction, Transit frame, FaultCause cause, String why) {
        direction.drop(frame, cause, () -> sentence("dropped", direction, frame) + why);
    }

    /** Journals what was done to a frame that is not lost here. */
    final void note(Direction direction, Transit frame, FaultCause cause, Supplier<String> message) {
        pipeline.notes.note(direction.link(), frame, cause, message);
    }

    final String sentence(String verb, Direction direction, Transit frame) {
        return "fault '" + name() + "' " + verb + " a frame from "
                + frame.source().name() + " on link " + direction.link();
    }

    /** Copies the frame to wait until {@link #letGo}, or drops it and returns null if there is no room. */
    final @Nullable Kept keep(Direction direction, Transit frame) {
        if (pipeline.reserve(frame)) {
            return new Kept(direction, frame.copy());
        }
        drop(
                direction,
                frame,
                FaultCause.FAULT_OVERFLOW,
                ", since faults already keep " + (Pipeline.MAX_KEPT_BYTES >> 20) + " MiB of frames");
        return null;
    }

    final void letGo(Kept kept) {
        pipeline.free(kept.frame);
        passOn(kept.direction, kept.frame);
    }
}
