package io.verbsim.fabric.diagnosis;

import io.verbsim.fabric.membership.Agent;
import io.verbsim.fabric.membership.Node;
import io.verbsim.internal.NodeStatus;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.runtime.time.Timer;
import java.util.Collection;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** Waits until agents have reported what they have recorded, or have had their time. */
final class SyncBarrier {
    private final Lives lives = new Lives();
    private final Consumer<Lives> then;
    private final Timer timeout;
    private int waitingFor = 1;

    private SyncBarrier(Scheduler scheduler, Consumer<Lives> then) {
        this.then = then;
        timeout = new Timer(scheduler, this::open);
    }

    /** An agent that is known to be silent is not waited for again. */
    static void await(Scheduler scheduler, Collection<Node> nodes, Set<Integer> qpNumbers, Consumer<Lives> then) {
        await(scheduler, nodes, (agent, onSynced) -> agent.sync(qpNumbers, onSynced), then);
    }

    /** Also fetches the latest posts and completions of the QPs. */
    static void awaitWork(Scheduler scheduler, Collection<Node> nodes, Set<Integer> qpNumbers, Consumer<Lives> then) {
        await(scheduler, nodes, (agent, onSynced) -> agent.syncWithWork(qpNumbers, onSynced), then);
    }

    private static void await(
            Scheduler scheduler,
            Collection<Node> nodes,
            BiConsumer<Agent, Consumer<NodeStatus>> sync,
            Consumer<Lives> then) {
        SyncBarrier barrier = new SyncBarrier(scheduler, then);
        for (Node node : nodes) {
            Agent agent = node.agent();
            if (agent != null && !agent.silent()) {
                barrier.waitingFor++;
                sync.accept(agent, status -> {
                    barrier.lives.add(node, status.getLivesList());
                    barrier.lives.addWork(node, status.getWorkList());
                    barrier.arrive();
                });
            }
        }
        barrier.timeout.start(Agent.SYNC_TIMEOUT_NS);
        barrier.arrive();
    }

    private void arrive() {
        if (--waitingFor == 0) {
            open();
        }
    }

    private void open() {
        waitingFor = -1;
        timeout.close();
        then.accept(lives);
    }
}
