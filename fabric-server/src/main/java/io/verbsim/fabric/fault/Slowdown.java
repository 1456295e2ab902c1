package io.verbsim.fabric.fault;

import io.verbsim.fabric.forwarding.Network;
import io.verbsim.fabric.forwarding.SlowReceiver;
import io.verbsim.fabric.forwarding.Station;
import io.verbsim.fabric.topology.Queueing;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.v1.FaultRule;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/** A pause storm or a slow receiver. Its hits are the frames that have had to wait at the node. */
final class Slowdown extends Fault {
    private final Station host;
    private @Nullable SlowReceiver receiver;

    Slowdown(FaultRule rule, Network network, Collection<Fault> others, Scheduler scheduler) {
        super(rule, scheduler);
        String action = Rules.name(rule.getAction());
        if (rule.getNode().isEmpty()) {
            throw BadRule.invalid("action", "a %s fault needs a node", action);
        }
        host = BadRule.blaming("node", () -> network.requireStation(rule.getNode()));
        if (!host.isHost()) {
            throw BadRule.invalid("node", "a %s fault needs a node, and %s is a switch", action, host);
        }
        Queueing.FlowControl control =
                host.uplink().link().spec().traits().queueing().flowControl();
        if (!rule.hasRate() && control != Queueing.FlowControl.PFC && control != Queueing.FlowControl.CREDITS) {
            throw BadRule.cannotMatch(
                    "node",
                    "link %s has no pauses; give it a rate and 'flow_control: pfc' in a fabric file",
                    host.uplink().link());
        }
        others.stream()
                .filter(other ->
                        other instanceof Slowdown && other.rule.getNode().equals(rule.getNode()))
                .findAny()
                .ifPresent(other -> {
                    throw BadRule.invalid(
                            "node",
                            "%s already has the fault '%s', and a node takes one pause-storm or slow-receiver",
                            host,
                            other.name());
                });
    }

    @Override
    public void onOpened() {
        receiver = new SlowReceiver(host, name(), rule.getRate(), () -> {
            matches++;
            countHit();
        });
    }

    @Override
    public void onOver() {
        undo();
    }

    @Override
    void undo() {
        if (receiver != null) {
            receiver.end();
            receiver = null;
        }
    }
}
