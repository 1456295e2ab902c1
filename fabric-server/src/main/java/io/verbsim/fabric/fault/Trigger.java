package io.verbsim.fabric.fault;

import io.verbsim.v1.FaultRule;
import java.util.random.RandomGenerator;

/** Decides which matches are hits. */
final class Trigger {
    private final double probability;
    private final long first;
    private final long every;
    private final long times;
    private final RandomGenerator random;

    Trigger(FaultRule rule, RandomGenerator random) {
        this.random = random;
        probability = rule.hasProbability() ? rule.getProbability() : 1;
        first = rule.getNth();
        every = rule.hasEvery() ? rule.getEvery() : 1;
        times = rule.hasTimes() ? rule.getTimes() : rule.hasNth() ? 1 : Long.MAX_VALUE;
    }

    /** Matches count from 1. */
    boolean fires(long match, long hitsSoFar) {
        return hitsSoFar < times && match >= first && match % every == 0 && random.nextDouble() < probability;
    }
}
