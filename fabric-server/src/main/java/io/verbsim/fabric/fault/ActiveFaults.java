package io.verbsim.fabric.fault;

import io.verbsim.fabric.forwarding.FrameNotes;
import io.verbsim.fabric.forwarding.Network;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.incident.Words;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.FaultAction;
import io.verbsim.v1.FaultRule;
import io.verbsim.v1.QpRecord;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** The faults that are in force, by name and in the order in which they were added. */
final class ActiveFaults {
    private static final int MAX_FAULTS = 256;

    /** Each may double what the one before it let through. */
    private static final int MAX_DUPLICATING = 8;

    private final Network network;
    private final RandomGenerator seeds;
    private final Pipeline pipeline;
    private final Map<String, Fault> byName = new LinkedHashMap<>();
    private long unnamed;

    ActiveFaults(Network network, Journal journal, Scheduler scheduler, RandomGenerator seeds) {
        this.network = network;
        this.seeds = seeds;
        pipeline = new Pipeline(network, new FrameNotes(journal, scheduler), scheduler);
    }

    /**
     * Throws {@link BadRule}, and then has changed nothing.
     *
     * @param qp what its agent says of the rule's QP, or null if none was asked
     */
    Fault add(FaultRule asked, @Nullable QpRecord qp) {
        Rules.check(asked);
        checkRoom(asked);
        FaultRule.Builder rule = asked.toBuilder();
        long number = unnamed;
        while (rule.getName().isEmpty() || byName.containsKey(rule.getName())) {
            rule.setName(Rules.name(rule.getAction()) + "-" + ++number);
        }
        if (!asked.hasSeed() && Rules.makesRandomChoices(asked)) {
            rule.setSeed(seeds.nextInt(Integer.MAX_VALUE));
        }
        Fault fault = start(rule.build(), qp);
        byName.put(fault.name(), fault);
        unnamed = number;
        fault.window.begin();
        return fault;
    }

    Collection<Fault> all() {
        return byName.values();
    }

    Fault require(String name) {
        Fault fault = byName.get(name);
        if (fault != null) {
            return fault;
        }

        throw Refused.of(
                ErrorNumber.ERROR_NUMBER_ENOENT,
                Reason.of(
                        FaultCause.UNKNOWN_FAULT,
                        "there is no fault '%.80s'; the fabric has %s",
                        name,
                        Words.some(byName.keySet())));
    }

    /** Does nothing if it has been removed, even if another now has its name. */
    void remove(Fault fault) {
        if (byName.remove(fault.name(), fault)) {
            pipeline.remove(fault);
            fault.end();
        }
    }

    private void checkRoom(FaultRule rule) {
        if (byName.containsKey(rule.getName())) {
            throw new BadRule(
                    "name",
                    Refused.of(
                            ErrorNumber.ERROR_NUMBER_EADDRINUSE,
                            Reason.of(FaultCause.FAULT_NAME_TAKEN, "a fault is already named %s", rule.getName())));
        }
        if (byName.size() == MAX_FAULTS) {
            throw tooMany(MAX_FAULTS + " faults");
        }
        if (duplicates(rule)
                && all().stream().filter(fault -> duplicates(fault.rule)).count() == MAX_DUPLICATING) {
            throw tooMany(MAX_DUPLICATING + " faults that duplicate");
        }
    }

    private static boolean duplicates(FaultRule rule) {
        return rule.getAction() == FaultAction.FAULT_ACTION_DUPLICATE;
    }

    private static BadRule tooMany(String limit) {
        return new BadRule("action", Refused.noMemory(FaultCause.TOO_MANY_FAULTS, "a fabric takes at most %s", limit));
    }

    private Fault start(FaultRule rule, @Nullable QpRecord qp) {
        if (rule.getAction() == FaultAction.FAULT_ACTION_LINK_DOWN) {
            Outage outage = new Outage(rule, network, pipeline.notes, pipeline.scheduler);
            network.addObserver(outage);
            return outage;
        }
        if (Rules.slowsANode(rule.getAction())) {
            return new Slowdown(rule, network, all(), pipeline.scheduler);
        }
        Selector selector = rule.getAction() == FaultAction.FAULT_ACTION_PARTITION
                ? new Partition(rule, network)
                : new FrameSelector(rule, qp, network);
        FrameFault fault = switch (rule.getAction()) {
            case FAULT_ACTION_DELAY -> new Delay(rule, selector, pipeline);
            case FAULT_ACTION_REORDER -> new Reorder(rule, selector, pipeline);
            case FAULT_ACTION_HOLD -> new Hold(rule, selector, pipeline);
            default -> new InstantFault(rule, selector, pipeline);
        };
        pipeline.add(fault);
        return fault;
    }
}
