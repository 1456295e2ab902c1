package io.verbsim.fabric.forwarding;

import io.netty.buffer.ByteBuf;
import io.netty.util.NetUtil;
import io.verbsim.fabric.membership.Node;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.wire.Ethernet;
import io.verbsim.wire.Frame;
import io.verbsim.wire.Gid;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.Lrh;
import io.verbsim.wire.Mac;
import io.verbsim.wire.Opcode;
import org.jspecify.annotations.Nullable;

/**
 * Counts every dropped frame, and journals as many as {@link DropBudget} allows. An incident's peer is the frame's
 * destination, since that is the only QP that a connected frame names.
 */
final class Drops {
    private final Journal journal;
    private final DropBudget budget;
    private final Frame frame = new Frame();
    private final Ethernet ethernet = new Ethernet();
    private final Lrh lrh = new Lrh();

    Drops(Journal journal, Scheduler scheduler) {
        this.journal = journal;
        budget = new DropBudget(scheduler);
    }

    void drop(DropCause cause, Node from, @Nullable Node to, ByteBuf buffer, int offset, int length) {
        boolean parsed = frame.parse(from.address().linkLayer(), buffer, offset, length) == null;
        int destinationQp = parsed ? frame.bth().destinationQp() : 0;
        if (!budget.take(cause, from, to, destinationQp)) {
            journal.count(IncidentKind.INCIDENT_KIND_DROP, cause.name());
            return;
        }
        ethernet.wrap(buffer, offset);
        lrh.wrap(buffer, offset);
        IncidentRecord.Builder incident = new Reason(cause, from.name() + " " + why(cause, from, to, parsed, length))
                .toIncident(IncidentKind.INCIDENT_KIND_DROP);
        if (parsed) {
            incident.setOperation(frame.opcode().name())
                    .setPsn(frame.bth().psn())
                    .setPeerQpNum(destinationQp)
                    .setPeerGid(destinationGid());
            if (frame.linkLayer() == LinkLayer.INFINIBAND) {
                incident.setPeerLid(lrh.destination());
            }
            if (frame.opcode().has(Opcode.Extension.DETH)) {
                incident.setQpNum(frame.deth().sourceQp());
            }
        }
        journal.record(incident);
    }

    private String why(DropCause cause, Node from, @Nullable Node to, boolean parsed, int length) {
        boolean onEthernet = from.address().linkLayer() == LinkLayer.ETHERNET;
        String name = to == null ? "" : to.name();
        return switch (cause) {
            case RUNT_FRAME -> "sent a frame of " + length + " bytes, too short to hold its addresses";
            case FORGED_SOURCE -> "sent a frame from " + source(onEthernet, parsed) + ", which is not its own address";
            case NO_ROUTE -> "sent to " + destination(onEthernet, parsed) + ", which no node has";
            case DESTINATION_DOWN -> "sent to " + name + ", which is down";
            case LINK_LAYER_MISMATCH ->
                "is on " + (onEthernet ? "Ethernet" : "InfiniBand") + " and sent to " + name + ", which is on "
                        + (onEthernet ? "InfiniBand" : "Ethernet") + ", and no frame crosses between link layers";
            case PORT_QUEUE_FULL ->
                "sent to " + name + ", which has not taken the " + (Switch.MAX_QUEUED_BYTES >> 20)
                        + " MiB of frames already queued for it";
        };
    }

    private String source(boolean onEthernet, boolean parsed) {
        if (onEthernet) {
            return "MAC " + Mac.format(ethernet.source())
                    + (parsed ? withIp(frame.ip().source()) : "");
        }
        boolean global = parsed && frame.hasGrh();
        return "LID " + lrh.source()
                + (global
                        ? " with GID "
                                + new Gid(frame.grh().sourceHigh(), frame.grh().sourceLow())
                        : "");
    }

    private String destination(boolean onEthernet, boolean parsed) {
        return onEthernet
                ? "MAC " + Mac.format(ethernet.destination())
                        + (parsed ? withIp(frame.ip().destination()) : "")
                : "LID " + lrh.destination();
    }

    private static String withIp(int address) {
        return " (IP " + NetUtil.intToIpAddress(address) + ")";
    }

    private String destinationGid() {
        if (frame.linkLayer() == LinkLayer.ETHERNET) {
            return Gid.ofIpv4(frame.ip().destination()).toString();
        }
        if (frame.hasGrh()) {
            return new Gid(frame.grh().destinationHigh(), frame.grh().destinationLow()).toString();
        }
        return "";
    }
}
