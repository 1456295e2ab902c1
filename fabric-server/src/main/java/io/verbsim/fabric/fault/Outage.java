package io.verbsim.fabric.fault;

import io.verbsim.fabric.forwarding.Direction;
import io.verbsim.fabric.forwarding.DropCause;
import io.verbsim.fabric.forwarding.FabricLink;
import io.verbsim.fabric.forwarding.FrameNotes;
import io.verbsim.fabric.forwarding.Network;
import io.verbsim.fabric.forwarding.Observer;
import io.verbsim.fabric.forwarding.Transit;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.v1.FaultRule;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Holds links down. Its hits are the frames lost on them or, if they join switches, for want of a path. */
final class Outage extends Fault implements Observer {
    private final Network network;
    private final FrameNotes notes;
    private final Set<FabricLink> links;
    private final List<FabricLink> trunks;
    private boolean down;

    Outage(FaultRule rule, Network network, FrameNotes notes, Scheduler scheduler) {
        super(rule, scheduler);
        this.network = network;
        this.notes = notes;
        if (rule.getLink().isEmpty() == rule.getNode().isEmpty()) {
            throw BadRule.invalid("action", "a link-down fault needs either a link, or a node or switch");
        }
        links = new LinkedHashSet<>(
                rule.getNode().isEmpty()
                        ? List.of(BadRule.blaming("link", () -> network.requireLink(rule.getLink())))
                        : BadRule.blaming("node", () -> network.requireStation(rule.getNode()))
                                .links());
        trunks = links.stream()
                .filter(link ->
                        !link.forward().from().isHost() && !link.forward().to().isHost())
                .toList();
    }

    @Override
    public void onOpened() {
        down = true;
        links.forEach(link -> link.holdDown(name()));
    }

    @Override
    public void onOver() {
        undo();
    }

    @Override
    void undo() {
        network.removeObserver(this);
        if (down) {
            down = false;
            links.forEach(link -> link.release(name()));
        }
    }

    /** A frame that passes a switch crosses two of its links, and counts once. */
    @Override
    public void onFrame(Direction direction, Transit frame) {
        boolean leavesSwitch = direction.from().name().equals(rule.getNode())
                && !direction.from().isHost();
        if (window.waiting() && links.contains(direction.link()) && !leavesSwitch) {
            window.admits();
        }
    }

    @Override
    public void onDrop(Direction direction, Transit frame, Reason reason, boolean crossed) {
        if (!down) {
            return;
        }
        if (reason.cause() == DropCause.LINK_DOWN && links.contains(direction.link())) {
            hit(direction.link(), frame);
        } else if (reason.cause() == DropCause.NO_PATH && !trunks.isEmpty()) {
            hit(trunks.get(0), frame);
        }
    }

    private void hit(FabricLink link, Transit frame) {
        window.admits();
        matches++;
        countHit();
        notes.note(
                link,
                frame,
                FaultCause.FAULT_LINK_DOWN,
                () -> "fault '" + name() + "' holds link " + link + " down"
                        + (links.size() > 1 ? ", with all the links of " + rule.getNode() : ""));
    }
}
