package io.verbsim.fabric.forwarding;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.verbsim.fabric.membership.Node;
import io.verbsim.runtime.incident.Cause;
import io.verbsim.runtime.time.Scheduler;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** How many drops are journalled each second, shared out so that one flow or sender cannot hide the others. */
final class DropBudget {
    private static final int PER_FLOW = 16;
    private static final int PER_SENDER = 256;
    private static final int IN_ALL = 2048;
    private static final long PERIOD_NS = TimeUnit.SECONDS.toNanos(1);

    private final Scheduler scheduler;
    private final Multiset<Flow> byFlow = HashMultiset.create();
    private final Multiset<Node> bySender = HashMultiset.create();
    private long periodEndNs;

    private record Flow(Cause cause, Node from, @Nullable Station to, int destinationQp) {}

    DropBudget(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    /** Whether this drop may be journalled. */
    boolean take(Cause cause, Node from, @Nullable Station to, int destinationQp) {
        long nowNs = scheduler.nowNs();
        if (nowNs >= periodEndNs) {
            periodEndNs = nowNs + PERIOD_NS;
            byFlow.clear();
            bySender.clear();
        }
        Flow flow = new Flow(cause, from, to, destinationQp);
        if (bySender.size() == IN_ALL || bySender.count(from) == PER_SENDER || byFlow.count(flow) == PER_FLOW) {
            return false;
        }
        byFlow.add(flow);
        bySender.add(from);
        return true;
    }
}
