package io.verbsim.fabric.forwarding;

import io.netty.util.NetUtil;
import io.verbsim.runtime.incident.Cause;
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
import io.verbsim.wire.iwarp.TcpFrame;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;

/**
 * Counts every dropped frame, shows it to observers, and journals as many as {@link DropBudget} allows. An incident's peer is the frame's
 * destination, since that is the only QP that a connected frame names.
 */
final class Drops {
    final List<Observer> observers = new CopyOnWriteArrayList<>();

    private final Journal journal;
    private final DropBudget budget;
    private final Frame frame = new Frame();
    private final TcpFrame segment = new TcpFrame();
    private final Ethernet ethernet = new Ethernet();
    private final Lrh lrh = new Lrh();

    Drops(Journal journal, Scheduler scheduler) {
        this.journal = journal;
        budget = new DropBudget(scheduler);
    }

    void drop(Direction direction, Transit lost, boolean crossed, Cause cause, Supplier<String> message) {
        direction.countDrop(cause);
        boolean parsed = parse(lost);
        boolean journalled = budget.take(
                cause, lost.source(), lost.destination, parsed ? frame.bth().destinationQp() : 0);
        if (!journalled) {
            journal.count(IncidentKind.INCIDENT_KIND_DROP, cause.name());
            if (observers.isEmpty()) {
                return;
            }
        }
        Reason reason = new Reason(cause, message.get());
        if (journalled) {
            IncidentRecord.Builder incident = reason.toIncident(IncidentKind.INCIDENT_KIND_DROP)
                    .setLink(direction.link().name());
            if (parsed) {
                describeRdma(incident);
            } else if (lost.linkLayer() == LinkLayer.ETHERNET) {
                describeTcp(lost, incident);
            }
            journal.record(incident);
        }
        observers.forEach(observer -> observer.onDrop(direction, lost, reason, crossed));
    }

    /** Drops a frame for what the first switch found in its addresses. */
    void misaddressed(Direction via, Transit lost, DropCause cause) {
        drop(via, lost, true, cause, () -> lost.source().name() + " " + whatIsWrong(lost, cause));
    }

    private boolean parse(Transit lost) {
        ethernet.wrap(lost.buffer(), lost.offset());
        lrh.wrap(lost.buffer(), lost.offset());
        return frame.parse(lost.linkLayer(), lost.buffer(), lost.offset(), lost.length()) == null;
    }

    private void describeRdma(IncidentRecord.Builder incident) {
        incident.setOperation(frame.opcode().name())
                .setPsn(frame.bth().psn())
                .setPeerQpNum(frame.bth().destinationQp())
                .setPeerGid(destinationGid());
        if (frame.linkLayer() == LinkLayer.INFINIBAND) {
            incident.setPeerLid(lrh.destination());
        }
        if (frame.opcode().has(Opcode.Extension.DETH)) {
            incident.setQpNum(frame.deth().sourceQp());
        }
    }

    private void describeTcp(Transit lost, IncidentRecord.Builder incident) {
        if (segment.matches(lost.buffer(), lost.offset(), lost.length())
                && segment.parse(lost.buffer(), lost.offset(), lost.length()) == null) {
            incident.setOperation("TCP")
                    .setPeerGid(Gid.ofIpv4(segment.ip().destination()).toString())
                    .setTcpPort(segment.tcp().sourcePort())
                    .setPeerTcpPort(segment.tcp().destinationPort());
        }
    }

    private String whatIsWrong(Transit lost, DropCause cause) {
        boolean onEthernet = lost.linkLayer() == LinkLayer.ETHERNET;
        boolean parsed = parse(lost);
        return switch (cause) {
            case RUNT_FRAME -> "sent a frame of " + lost.length() + " bytes, too short to hold its addresses";
            case FORGED_SOURCE -> "sent a frame from " + source(onEthernet, parsed) + ", which is not its own address";
            case LINK_LAYER_MISMATCH ->
                "is on " + (onEthernet ? "Ethernet" : "InfiniBand") + " and sent to " + lost.destination
                        + ", which is on " + (onEthernet ? "InfiniBand" : "Ethernet")
                        + ", and no frame crosses between link layers";
            default -> "sent to " + destination(onEthernet, parsed) + ", which no node has";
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
