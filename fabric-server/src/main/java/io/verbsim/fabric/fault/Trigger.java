package io.verbsim.fabric.fault;

import io.verbsim.fabric.forwarding.Transit;
import io.verbsim.v1.FaultRule;
import org.jspecify.annotations.Nullable;

/** Decides which matches are hits. */
final class Trigger {
    private final long first;
    private final long every;
    private final long times;
    private final @Nullable Dice dice;
    private long matches;

    Trigger(FaultRule rule) {
        first = rule.getNth();
        every = rule.hasEvery() ? rule.getEvery() : 1;
        times = rule.hasTimes() ? rule.getTimes() : rule.hasNth() ? 1 : Long.MAX_VALUE;
        dice = rule.hasProbability() && rule.getProbability() < 1 ? new Dice(rule) : null;
    }

    boolean fires(Transit frame, Packet packet, long hitsSoFar) {
        matches++;
        return hitsSoFar < times
                && matches >= first
                && matches % every == 0
                && (dice == null || dice.pick(frame, packet));
    }

    /** What the choices about the latest hit depend on. */
    long identity() {
        return dice == null ? matches : dice.identity();
    }

    /** Whether the same hits need an acknowledge for every message. */
    boolean throwsDice() {
        return dice != null;
    }
}
