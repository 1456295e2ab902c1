package io.verbsim.agent.timing;

import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Multiset;
import io.verbsim.runtime.time.Scheduler;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.LongToIntFunction;
import org.jspecify.annotations.Nullable;

/** A node's awkward timing under one plan. It numbers the queues as they are made, and remembers what it has chosen. */
public final class Timing {
    private static final int MAX_REMEMBERED = 10_000;

    final Scheduler scheduler;
    private final Plan plan;
    private final String node;
    private final Multiset<Behaviour> queues = EnumMultiset.create(Behaviour.class);
    private final List<Choice> made = new ArrayList<>();

    /** The CQs that hold something back. */
    final Set<LateQueue> holding = new LinkedHashSet<>();

    public Timing(Plan plan, String node, Scheduler scheduler) {
        this.plan = plan;
        this.node = node;
        this.scheduler = scheduler;
    }

    /** Counts the occasions of one queue for one behaviour. */
    public final class Occasions {
        /** A program is asked to call again after so many occasions at the latest. */
        private static final int LOOK_AHEAD = 4096;

        private final Behaviour behaviour;
        private final int queue;
        private final @Nullable LongToIntFunction delays;
        private long count;

        private Occasions(Behaviour behaviour) {
            this.behaviour = behaviour;
            queue = queues.add(behaviour, 1) + 1;
            delays = plan.delays(behaviour, node, queue).orElse(null);
        }

        /** The delay of the next occasion, which is mostly 0. */
        public long nextNs() {
            int delayMs = delays == null ? 0 : delays.applyAsInt(++count);
            if (delayMs > 0 && made.size() < MAX_REMEMBERED) {
                made.add(new Choice(behaviour, node, queue, count, delayMs));
            }
            return TimeUnit.MILLISECONDS.toNanos(delayMs);
        }

        /** Passes over coming occasions that have no delay, and returns how many. */
        public long skip() {
            if (delays == null) {
                return Long.MAX_VALUE;
            }
            long from = count;
            while (count - from < LOOK_AHEAD && delays.applyAsInt(count + 1) == 0) {
                count++;
            }
            return count - from;
        }
    }

    /** For a new queue. */
    public Occasions occasions(Behaviour behaviour) {
        return new Occasions(behaviour);
    }

    /** In the order in which they were made. */
    public List<Choice> choices() {
        return List.copyOf(made);
    }

    /** A card writes the completions that came before an event or a change of state first, and programs rely on that. */
    public void releaseCompletions() {
        while (!holding.isEmpty()) {
            holding.iterator().next().release();
        }
    }
}
